/* Cases that need the stand-in's faults or its second device. */
#include "cuda_client.h"
#include "standin.h"

static void refused_free(void)
{
    use_primary(0);
    CUdeviceptr pointer = allocate(100);
    standin_fail_next(CUDA_ERROR_UNKNOWN);
    CHECK(cuMemFree(pointer) == CUDA_ERROR_UNKNOWN);
}

static void free_after_shutdown(void)
{
    use_primary(0);
    CUdeviceptr pointer = allocate(100);
    standin_shut_down();
    CHECK(cuMemFree(pointer) == CUDA_ERROR_DEINITIALIZED);
}

static void two_devices(void)
{
    for (int device = 0; device < 2; device++) {
        use_primary(device);
        allocate(100 + device);
    }
    OK(cuDevicePrimaryCtxRelease(1));
}

static void open_pool(void)
{
    CUmemoryPool pool;
    CUdeviceptr pointer;
    use_primary(0);
    OK(cuMemPoolImportFromShareableHandle(&pool, NULL, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR,
                                          0));
    OK(cuMemPoolImportPointer(&pointer, pool, &(CUmemPoolPtrExportData){{0}}));
    OK(cuMemFree(pointer));
    OK(cuDevicePrimaryCtxRelease(0));
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {CASE(refused_free), CASE(free_after_shutdown),
                                             CASE(two_devices), CASE(open_pool)};
    RUN_CASE(cases, argc, argv);
    return 0;
}
