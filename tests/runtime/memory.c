/* Device, pinned and stream-ordered memory. */
#include "runtime.h"

/* The runtime grants a request for no bytes, which the driver would refuse. */
static cudaError_t no_bytes(void **pointer)
{
    *pointer = NULL;
    return runtime_bind();
}

cudaError_t cudaMalloc(void **pointer, size_t bytes)
{
    return bytes ? FORWARD(cuMemAlloc, (CUdeviceptr *)pointer, bytes) : no_bytes(pointer);
}

cudaError_t cudaMallocManaged(void **pointer, size_t bytes, unsigned flags)
{
    return bytes ? FORWARD(cuMemAllocManaged, (CUdeviceptr *)pointer, bytes, flags)
                 : no_bytes(pointer);
}

cudaError_t cudaFree(void *pointer)
{
    return pointer ? FORWARD(cuMemFree, (CUdeviceptr)pointer) : runtime_bind();
}

cudaError_t cudaHostAlloc(void **pointer, size_t bytes, unsigned flags)
{
    return bytes ? FORWARD(cuMemHostAlloc, pointer, bytes, flags) : no_bytes(pointer);
}

cudaError_t cudaMallocHost(void **pointer, size_t bytes)
{
    return cudaHostAlloc(pointer, bytes, cudaHostAllocDefault);
}

cudaError_t cudaFreeHost(void *pointer)
{
    return pointer ? FORWARD(cuMemFreeHost, pointer) : runtime_bind();
}

cudaError_t cudaHostRegister(void *pointer, size_t bytes, unsigned flags)
{
    return FORWARD(cuMemHostRegister, pointer, bytes, flags);
}

cudaError_t cudaHostUnregister(void *pointer)
{
    return FORWARD(cuMemHostUnregister, pointer);
}

cudaError_t cudaMemGetInfo(size_t *available, size_t *total)
{
    return FORWARD(cuMemGetInfo, available, total);
}

cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes *answer, const void *pointer)
{
    CUpointer_attribute wanted[] = {
        CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
        CU_POINTER_ATTRIBUTE_DEVICE_POINTER, CU_POINTER_ATTRIBUTE_HOST_POINTER};
    void *values[] = {&answer->type, &answer->device, &answer->devicePointer, &answer->hostPointer};
    return ASK(cuPointerGetAttributes, sizeof wanted / sizeof *wanted, wanted, values,
               (CUdeviceptr)pointer);
}

cudaError_t cudaMallocAsync(void **pointer, size_t bytes, cudaStream_t stream)
{
    return FORWARD(cuMemAllocAsync, (CUdeviceptr *)pointer, bytes, stream);
}

cudaError_t cudaMallocFromPoolAsync(void **pointer, size_t bytes, cudaMemPool_t pool,
                                    cudaStream_t stream)
{
    return FORWARD(cuMemAllocFromPoolAsync, (CUdeviceptr *)pointer, bytes, pool, stream);
}

cudaError_t cudaFreeAsync(void *pointer, cudaStream_t stream)
{
    return FORWARD(cuMemFreeAsync, (CUdeviceptr)pointer, stream);
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t *pool, const struct cudaMemPoolProps *properties)
{
    return FORWARD(cuMemPoolCreate, pool, (const CUmemPoolProps *)properties);
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool)
{
    return FORWARD(cuMemPoolDestroy, pool);
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t *pool, int device)
{
    return FORWARD(cuDeviceGetDefaultMemPool, pool, device);
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t *pool, int device)
{
    return FORWARD(cuDeviceGetMemPool, pool, device);
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, enum cudaMemPoolAttr attribute, void *value)
{
    return FORWARD(cuMemPoolGetAttribute, pool, (CUmemPool_attribute)attribute, value);
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, enum cudaMemPoolAttr attribute, void *value)
{
    return FORWARD(cuMemPoolSetAttribute, pool, (CUmemPool_attribute)attribute, value);
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t keep)
{
    return FORWARD(cuMemPoolTrimTo, pool, keep);
}
