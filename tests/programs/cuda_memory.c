/* A planter of plain, pooled and array memory, for the stand-in and for real drivers. */
#include "cuda_client.h"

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
    use_primary(0);
    OK(cuMemPoolCreate(&pool, &pool_properties));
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

static void registered(void)
{
    void *memory = aligned_alloc(4096, 8192);
    use_primary(0);
    OK(cuMemHostRegister(memory, 8192, 0));
    if (frees(8192))
        OK(cuMemHostUnregister(memory));
}

static void arrays(void)
{
    CUarray line, plane, layers;
    use_primary(0);
    OK(cuArrayCreate(&line, &(CUDA_ARRAY_DESCRIPTOR){100, 0, CU_AD_FORMAT_HALF, 2}));
    OK(cuArrayCreate(&plane, &(CUDA_ARRAY_DESCRIPTOR){10, 20, CU_AD_FORMAT_FLOAT, 4}));
    OK(cuArray3DCreate(&layers, &(CUDA_ARRAY3D_DESCRIPTOR){8, 0, 5, CU_AD_FORMAT_UNSIGNED_INT8, 1,
                                                           CUDA_ARRAY3D_LAYERED}));
    if (frees(400 + 3200 + 40)) {
        OK(cuArrayDestroy(line));
        OK(cuArrayDestroy(plane));
        OK(cuArrayDestroy(layers));
    }
}

static void mipmaps(void)
{
    CUmipmappedArray volume, cube;
    use_primary(0);
    OK(cuMipmappedArrayCreate(
        &volume, &(CUDA_ARRAY3D_DESCRIPTOR){8, 4, 2, CU_AD_FORMAT_UNSIGNED_INT8, 1}, 99));
    OK(cuMipmappedArrayCreate(
        &cube,
        &(CUDA_ARRAY3D_DESCRIPTOR){4, 4, 6, CU_AD_FORMAT_UNSIGNED_INT8, 1, CUDA_ARRAY3D_CUBEMAP},
        2));
    if (frees(64 + 8 + 2 + 1 + 6 * (16 + 4))) {
        OK(cuMipmappedArrayDestroy(volume));
        OK(cuMipmappedArrayDestroy(cube));
    }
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
        CASE(registered),
        CASE(arrays),
        CASE(mipmaps),
        CASE(failed_allocation),
    };
    return RUN_PLANTER(cases, argc, argv);
}
