/* Stream-ordered memory, which belongs to no context. */
#include "driver.h"

enum { CHUNK = 32 << 20 };

static struct object *new_pool(CUdevice device)
{
    struct object *pool = object_new(POOL, 0, NULL, 0);
    pool->device = device;
    pool->reserve = calloc(1, sizeof *pool->reserve);
    return pool;
}

static struct object *default_pool(CUdevice device)
{
    static struct object *defaults[DEVICE_COUNT];
    if (!defaults[device]) {
        defaults[device] = new_pool(device);
        object_make_permanent(defaults[device]);
    }
    return defaults[device];
}

static size_t in_chunks(size_t bytes)
{
    return (bytes + CHUNK - 1) / CHUNK * CHUNK;
}

static CUresult allocate(CUdeviceptr *pointer, size_t bytes, const struct object *pool,
                         CUstream stream)
{
    REQUIRE(stream_context(stream), INVALID_CONTEXT);
    REQUIRE(pointer, INVALID_VALUE);
    *pointer = 0;
    if (!bytes)
        return CUDA_SUCCESS;
    if (stream_capture(stream)) {
        *pointer = graph_add_step(stream_capture(stream), 0, bytes);
        return CUDA_SUCCESS;
    }
    struct object *object = object_new(POOLED_MEMORY, bytes, NULL, 0);
    REQUIRE(object, OUT_OF_MEMORY);
    pool = pool ? pool : default_pool(stream_context(stream)->device);
    object->device = pool->device;
    object->reserve = pool->reserve;
    pool->reserve->used += bytes;
    if (pool->reserve->used > pool->reserve->reserved)
        pool->reserve->reserved = in_chunks(pool->reserve->used);
    *pointer = object->handle;
    return CUDA_SUCCESS;
}

CUresult cuMemAllocAsync(CUdeviceptr *pointer, size_t bytes, CUstream stream)
{
    ENTER();
    return allocate(pointer, bytes, NULL, stream);
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr *pointer, size_t bytes, CUmemoryPool handle,
                                 CUstream stream)
{
    ENTER();
    const struct object *pool = object_find(POOL, (uintptr_t)handle);
    REQUIRE(pool, INVALID_VALUE);
    return allocate(pointer, bytes, pool, stream);
}

CUresult cuMemFreeAsync(CUdeviceptr pointer, CUstream stream)
{
    ENTER();
    REQUIRE(stream_context(stream), INVALID_CONTEXT);
    if (stream_capture(stream))
        return graph_add_step(stream_capture(stream), pointer, 0) ? CUDA_SUCCESS
                                                                  : CUDA_ERROR_INVALID_VALUE;
    return pointer
               ? object_destroy(POOLED_MEMORY | DEVICE_MEMORY, pointer, CUDA_ERROR_INVALID_VALUE)
               : CUDA_SUCCESS;
}

/* The twins are functions of their own, so that a test can tell which one it was given. */
CUresult cuMemAllocAsync_ptsz(CUdeviceptr *pointer, size_t bytes, CUstream stream)
{
    return cuMemAllocAsync(pointer, bytes, per_thread(stream));
}

CUresult cuMemAllocFromPoolAsync_ptsz(CUdeviceptr *pointer, size_t bytes, CUmemoryPool pool,
                                      CUstream stream)
{
    return cuMemAllocFromPoolAsync(pointer, bytes, pool, per_thread(stream));
}

CUresult cuMemFreeAsync_ptsz(CUdeviceptr pointer, CUstream stream)
{
    return cuMemFreeAsync(pointer, per_thread(stream));
}

CUresult cuMemPoolCreate(CUmemoryPool *handle, const CUmemPoolProps *properties)
{
    ENTER();
    REQUIRE(handle && properties && properties->allocType == CU_MEM_ALLOCATION_TYPE_PINNED,
            INVALID_VALUE);
    REQUIRE(properties->location.type && is_device(properties->location.id), INVALID_VALUE);
    *handle = (CUmemoryPool)new_pool(properties->location.id)->handle;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetDefaultMemPool(CUmemoryPool *handle, CUdevice device)
{
    ENTER();
    REQUIRE(is_device(device), INVALID_DEVICE);
    *handle = (CUmemoryPool)default_pool(device)->handle;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetMemPool(CUmemoryPool *handle, CUdevice device)
{
    return cuDeviceGetDefaultMemPool(handle, device);
}

/* A pool keeps its reserve until it is trimmed, as with the highest release threshold. */
CUresult cuMemPoolGetAttribute(CUmemoryPool handle, CUmemPool_attribute attribute, void *value)
{
    ENTER();
    const struct object *pool = object_find(POOL, (uintptr_t)handle);
    REQUIRE(pool && value, INVALID_VALUE);
    switch (attribute) {
    case CU_MEMPOOL_ATTR_RELEASE_THRESHOLD:
        *(cuuint64_t *)value = UINT64_MAX;
        return CUDA_SUCCESS;
    case CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT:
    case CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH: /* peaks are not kept */
        *(cuuint64_t *)value = pool->reserve->reserved;
        return CUDA_SUCCESS;
    case CU_MEMPOOL_ATTR_USED_MEM_CURRENT:
    case CU_MEMPOOL_ATTR_USED_MEM_HIGH:
        *(cuuint64_t *)value = pool->reserve->used;
        return CUDA_SUCCESS;
    default:
        return CUDA_ERROR_NOT_SUPPORTED;
    }
}

CUresult cuMemPoolTrimTo(CUmemoryPool handle, size_t keep)
{
    ENTER();
    const struct object *pool = object_find(POOL, (uintptr_t)handle);
    REQUIRE(pool, INVALID_VALUE);
    size_t least = in_chunks(keep > pool->reserve->used ? keep : pool->reserve->used);
    if (least < pool->reserve->reserved)
        pool->reserve->reserved = least;
    return CUDA_SUCCESS;
}

CUresult cuMemPoolImportFromShareableHandle(CUmemoryPool *handle, void *shared,
                                            CUmemAllocationHandleType type,
                                            unsigned long long flags)
{
    ENTER();
    REQUIRE(handle && type && !flags, INVALID_VALUE);
    *handle = (CUmemoryPool)new_pool(0)->handle;
    return CUDA_SUCCESS;
}

CUresult cuMemPoolImportPointer(CUdeviceptr *pointer, CUmemoryPool pool,
                                CUmemPoolPtrExportData *data)
{
    ENTER();
    REQUIRE(pointer && data && object_find(POOL, (uintptr_t)pool), INVALID_VALUE);
    *pointer = object_new(POOLED_MEMORY, 0, NULL, 0)->handle;
    return CUDA_SUCCESS;
}

CUresult cuMemPoolDestroy(CUmemoryPool handle)
{
    ENTER();
    return object_destroy(POOL, (uintptr_t)handle, CUDA_ERROR_INVALID_VALUE);
}
