/* Misuse and out-of-memory on the stand-in, whose device has 16 GiB. */

#include "cuda_client.h"
#include "standin.h"

#define GIB ((size_t)1 << 30)

static void double_free(void)
{
    for (int i = 0; i < 3; i++) {
        CUdeviceptr pointer = allocate(100);                   /* twice freed */
        OK(cuMemFree(pointer));                                /* the first free */
        CHECK(cuMemFree(pointer) == CUDA_ERROR_INVALID_VALUE); /* the second free */
    }
}

static void interior(void)
{
    CUdeviceptr pointer = allocate(1000); /* the block */
    CHECK(cuMemFree(pointer + 256) == CUDA_ERROR_INVALID_VALUE);
    OK(cuMemFree(pointer));
}

static void wrong_call(void)
{
    void *pinned;
    OK(cuMemAllocHost(&pinned, 100));
    CHECK(cuMemFree((CUdeviceptr)pinned) == CUDA_ERROR_INVALID_VALUE);
    OK(cuMemFreeHost(pinned));
}

static void unknown(void)
{
    CHECK(cuMemFree(4096) == CUDA_ERROR_INVALID_VALUE);
}

static void double_destroy(void)
{
    CUstream stream;
    OK(cuStreamCreate(&stream, 0));
    OK(cuStreamDestroy(stream));
    CHECK(cuStreamDestroy(stream) == CUDA_ERROR_INVALID_HANDLE);
}

static void innocent(void)
{
    CUdeviceptr pointer = allocate(100);
    OK(cuMemFree(pointer));
    OK(cuMemFree(standin_allocate_unseen(100)));
    OK(cuMemFree(standin_allocate_unseen(5000)));
    OK(cuMemFree(0));
    standin_fail_next(CUDA_ERROR_ILLEGAL_ADDRESS);
    CHECK(cuMemFree(4096) == CUDA_ERROR_ILLEGAL_ADDRESS);
}

static void out_of_memory(void)
{
    CUdeviceptr blocks[8], weights = allocate(6 * GIB); /* the weights */
    int count = 0;
    while (cuMemAlloc(&blocks[count], 3 * GIB) == CUDA_SUCCESS) /* the batches */
        count++;
    while (count)
        OK(cuMemFree(blocks[--count]));
    OK(cuMemFree(weights));
}

static __attribute__((noinline)) void allocate_or_flush(int depth, CUdeviceptr *cached)
{
    CUdeviceptr fresh;
    if (depth) {
        allocate_or_flush(depth - 1, cached);
        __asm__ volatile("");
        return;
    }
    if (cuMemAlloc(&fresh, 9 * GIB) != CUDA_SUCCESS) {
        CHECK(cuMemAlloc(&fresh, 9 * GIB) != CUDA_SUCCESS);
        OK(cuMemFree(*cached));
        OK(cuMemAlloc(&fresh, 9 * GIB));
    }
    *cached = fresh;
}

static void retries(void)
{
    CUdeviceptr cached = allocate(9 * GIB);
    for (int i = 0; i < 500; i++)
        allocate_or_flush(i % 50, &cached);
    OK(cuMemFree(cached));
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(double_free),    CASE(interior), CASE(wrong_call),    CASE(unknown),
        CASE(double_destroy), CASE(innocent), CASE(out_of_memory), CASE(retries),
    };
    use_primary(0);
    RUN_CASE(cases, argc, argv);
    return cuDevicePrimaryCtxRelease(0);
}
