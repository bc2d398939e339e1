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

static void on_other_devices(void)
{
    CUstream stream;
    CUmemoryPool pool;
    CUdeviceptr pointer;
    CUmemGenericAllocationHandle block;
    CUmemAllocationProp properties = on_device(1);
    use_primary(1);
    OK(cuStreamCreate(&stream, 0));
    use_primary(0);
    OK(cuMemAllocAsync(&pointer, 1, stream));
    OK(cuDeviceGetDefaultMemPool(&pool, 1));
    OK(cuMemAllocFromPoolAsync(&pointer, 2, pool, NULL));
    OK(cuMemPoolCreate(
        &pool, &(CUmemPoolProps){CU_MEM_ALLOCATION_TYPE_PINNED, .location = properties.location}));
    OK(cuMemAllocFromPoolAsync(&pointer, 3, pool, NULL));
    OK(cuMemCreate(&block, 2 << 20, &properties, 0));
}

/* Leaks 10 bytes to the end of the primary context, which the green one puts off. */
static void green_context(void)
{
    CUgreenCtx green;
    CUcontext view;
    use_primary(0);
    CUdeviceptr early = allocate(1);
    OK(cuGreenCtxCreate(&green, NULL, 0, CU_GREEN_CTX_DEFAULT_STREAM));
    OK(cuDevicePrimaryCtxRelease(0));
    OK(cuCtxFromGreenCtx(&view, green));
    OK(cuCtxSetCurrent(view));
    allocate(10);
    OK(cuMemFree(early));
    OK(cuGreenCtxDestroy(green));
}

static void external_memory(void)
{
    CUexternalMemory memory;
    CUdeviceptr pointer;
    use_primary(0);
    OK(cuImportExternalMemory(&memory, &(CUDA_EXTERNAL_MEMORY_HANDLE_DESC){.size = 4096}));
    OK(cuExternalMemoryGetMappedBuffer(&pointer, memory,
                                       &(CUDA_EXTERNAL_MEMORY_BUFFER_DESC){.size = 16}));
    OK(cuDestroyExternalMemory(memory));
}

/* Leaks the 200 bytes of the graph that the launched one was updated to. */
static void updated_graph(void)
{
    CUgraph graphs[2];
    CUgraphExec exec;
    CUgraphNode node;
    use_primary(0);
    for (size_t i = 0; i < 2; i++) {
        OK(cuGraphCreate(&graphs[i], 0));
        OK(cuGraphAddMemAllocNode(
            &node, graphs[i], NULL, 0,
            &(CUDA_MEM_ALLOC_NODE_PARAMS){pool_properties, .bytesize = 100 * (i + 1)}));
    }
    OK(cuGraphInstantiate(&exec, graphs[0], 0));
    OK(cuGraphExecUpdate(exec, graphs[1], &(CUgraphExecUpdateResultInfo){0}));
    OK(cuGraphLaunch(exec, NULL));
}

static void loaded_only(void)
{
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
    static const struct test_case cases[] = {CASE(refused_free),  CASE(free_after_shutdown),
                                             CASE(two_devices),   CASE(on_other_devices),
                                             CASE(green_context), CASE(external_memory),
                                             CASE(updated_graph), CASE(standin_start_unseen),
                                             CASE(loaded_only),   CASE(open_pool)};
    RUN_CASE(cases, argc, argv);
    return 0;
}
