/*
 * CUDA memory by its documented rules, for the stand-in and for real drivers.
 * Usage: cuda_memory CASE leak|clean. Prints how many bytes it leaked.
 */
#include <stdbool.h>

#include "cuda_client.h"

static bool leaking;
static size_t leaked;

/* Whether to free a block of that size. */
static bool frees(size_t bytes)
{
    leaked += leaking ? bytes : 0;
    return !leaking;
}

static void device(void)
{
    use_primary(0);
    for (int i = 0; i < 10; i++) {
        CUdeviceptr pointer = allocate(1000);
        if (i % 2 || frees(1000))
            OK(cuMemFree(pointer));
    }
}

static void pitched(void)
{
    CUdeviceptr pointer;
    size_t pitch;
    use_primary(0);
    OK(cuMemAllocPitch(&pointer, &pitch, 100, 7, 4));
    if (frees(pitch * 7))
        OK(cuMemFree(pointer));
}

static void managed(void)
{
    CUdeviceptr pointer;
    use_primary(0);
    OK(cuMemAllocManaged(&pointer, 300, CU_MEM_ATTACH_GLOBAL));
    if (frees(300))
        OK(cuMemFree(pointer));
}

static void pinned(void)
{
    void *first, *second;
    use_primary(0);
    OK(cuMemAllocHost(&first, 400));
    OK(cuMemHostAlloc(&second, 50, CU_MEMHOSTALLOC_PORTABLE));
    if (frees(450)) {
        OK(cuMemFreeHost(first));
        OK(cuMemFreeHost(second));
    }
}

static void stream_ordered(void)
{
    CUdeviceptr first, second;
    use_primary(0);
    OK(cuMemAllocAsync(&first, 88, NULL));
    OK(cuMemAllocAsync(&second, 1000, NULL));
    OK(cuStreamSynchronize(NULL));
    if (frees(1088)) {
        OK(cuMemFreeAsync(first, NULL));
        OK(cuMemFree(second));
    }
}

static void pool_destroyed_first(void)
{
    CUmemoryPool pool;
    CUdeviceptr pointer;
    CUmemPoolProps properties = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                 .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE}};
    use_primary(0);
    OK(cuMemPoolCreate(&pool, &properties));
    OK(cuMemAllocFromPoolAsync(&pointer, 640, pool, NULL));
    OK(cuMemPoolDestroy(pool));
    if (frees(640))
        OK(cuMemFreeAsync(pointer, NULL));
}

static void allocate_in_current(void)
{
    CUdeviceptr pointer = allocate(2048);
    if (frees(2048))
        OK(cuMemFree(pointer));
}

static CUcontext new_context(void)
{
    CUcontext context;
    OK(cuInit(0));
    OK(cuCtxCreate(&context, NULL, 0, 0));
    return context;
}

static void context_destroyed(void)
{
    for (int i = 0; i < 3; i++) {
        CUcontext context = new_context();
        allocate_in_current();
        OK(cuCtxDestroy(context));
    }
}

static void context_detached(void)
{
    CUcontext context = new_context();
    OK(cuCtxAttach(&context, 0));
    CUdeviceptr pointer = allocate(64);
    OK(cuCtxDetach(context));
    OK(cuMemFree(pointer));
    allocate_in_current();
    OK(cuCtxDetach(context));
}

static void primary_released(void)
{
    use_primary(0);
    allocate_in_current();
    OK(cuDevicePrimaryCtxRelease(0));
}

static void primary_reset(void)
{
    for (int i = 0; i < 2; i++) {
        use_primary(0);
        allocate_in_current();
        OK(cuDevicePrimaryCtxReset(0));
        OK(cuDevicePrimaryCtxRelease(0));
    }
}

static void freed_after_teardown(void)
{
    CUcontext context = new_context();
    CUdeviceptr pointer = allocate(512);
    OK(cuCtxDestroy(context));
    if (frees(512))
        CHECK(cuMemFree(pointer) != CUDA_SUCCESS);
}

static void stream_ordered_outlives_context(void)
{
    CUdeviceptr pointer;
    use_primary(0);
    CUcontext context = new_context();
    OK(cuMemAllocAsync(&pointer, 96, NULL));
    OK(cuCtxSynchronize());
    OK(cuCtxDestroy(context));
    if (frees(96))
        OK(cuMemFreeAsync(pointer, NULL));
}

static void failed_allocation(void)
{
    CUdeviceptr pointer = 4096;
    use_primary(0);
    CHECK(cuMemAlloc(&pointer, 0) == CUDA_ERROR_INVALID_VALUE);
    CHECK(cuMemAlloc(&pointer, (size_t)1 << 50) == CUDA_ERROR_OUT_OF_MEMORY);
    allocate_in_current();
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(device),
        CASE(pitched),
        CASE(managed),
        CASE(pinned),
        CASE(stream_ordered),
        CASE(pool_destroyed_first),
        CASE(context_destroyed),
        CASE(context_detached),
        CASE(primary_released),
        CASE(primary_reset),
        CASE(freed_after_teardown),
        CASE(stream_ordered_outlives_context),
        CASE(failed_allocation),
    };
    leaking = argc > 2 && strcmp(argv[2], "leak") == 0;
    RUN_CASE(cases, argc, argv);
    if (argc > 1)
        printf("%zu\n", leaked);
    return 0;
}
