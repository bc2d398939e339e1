/* Stream-ordered memory and its pools. The memory outlives both its context and its pool. */
#include "cuda/hooks.h"

static const struct resource_type pooled_memory = {"cuda", "device", "CUDA device memory",
                                                   SPACE_CUDA_POINTER, true},
                                  imported_pointer = {"cuda", "imported", "imported CUDA pointer",
                                                      SPACE_CUDA_POINTER, false},
                                  memory_pool = {"cuda", "pool", "CUDA memory pool",
                                                 SPACE_CUDA_POOL, false};

static void created(const struct call *call, const struct resource_type *type, uint64_t handle,
                    uint64_t bytes)
{
    event_create(&(struct creation){.call = call->hook->call,
                                    .type = type,
                                    .device = cuda_current_device(call),
                                    .handle = handle,
                                    .bytes = bytes});
}

CUresult cuda_alloc_async(const struct call *call, CUdeviceptr *pointer, size_t bytes,
                          CUstream stream)
{
    CUresult result = HOOK_REAL(cuMemAllocAsync, call)(pointer, bytes, stream);
    if (result == CUDA_SUCCESS && pointer && bytes)
        created(call, &pooled_memory, *pointer, bytes);
    return result;
}

CUresult cuda_alloc_from_pool(const struct call *call, CUdeviceptr *pointer, size_t bytes,
                              CUmemoryPool pool, CUstream stream)
{
    CUresult result = HOOK_REAL(cuMemAllocFromPoolAsync, call)(pointer, bytes, pool, stream);
    if (result == CUDA_SUCCESS && pointer && bytes)
        created(call, &pooled_memory, *pointer, bytes);
    return result;
}

CUresult cuda_free_async(const struct call *call, CUdeviceptr pointer, CUstream stream)
{
    struct ledger_release release = cuda_release_begin(SPACE_CUDA_POINTER, pointer);
    return cuda_release_end(&release, HOOK_REAL(cuMemFreeAsync, call)(pointer, stream));
}

CUresult cuda_pool_create(const struct call *call, CUmemoryPool *pool,
                          const CUmemPoolProps *properties)
{
    CUresult result = HOOK_REAL(cuMemPoolCreate, call)(pool, properties);
    if (result == CUDA_SUCCESS && pool)
        created(call, &memory_pool, (uintptr_t)*pool, 0);
    return result;
}

CUresult cuda_pool_import(const struct call *call, CUmemoryPool *pool, void *handle,
                          CUmemAllocationHandleType type, unsigned long long flags)
{
    CUresult result =
        HOOK_REAL(cuMemPoolImportFromShareableHandle, call)(pool, handle, type, flags);
    if (result == CUDA_SUCCESS && pool)
        created(call, &memory_pool, (uintptr_t)*pool, 0);
    return result;
}

/* Its bytes count in the process that exported it. */
CUresult cuda_pool_import_pointer(const struct call *call, CUdeviceptr *pointer, CUmemoryPool pool,
                                  CUmemPoolPtrExportData *data)
{
    CUresult result = HOOK_REAL(cuMemPoolImportPointer, call)(pointer, pool, data);
    if (result == CUDA_SUCCESS && pointer)
        created(call, &imported_pointer, *pointer, 0);
    return result;
}

CUresult cuda_pool_destroy(const struct call *call, CUmemoryPool pool)
{
    struct ledger_release release = cuda_release_begin(SPACE_CUDA_POOL, (uintptr_t)pool);
    return cuda_release_end(&release, HOOK_REAL(cuMemPoolDestroy, call)(pool));
}
