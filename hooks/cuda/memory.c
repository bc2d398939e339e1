/* Device, pitched, managed, pinned and registered memory, which all end with their context. */
#include "cuda/hooks.h"

static CUresult allocated(const struct call *call, const struct cuda_type *type, uint64_t bytes,
                          CUresult result, uint64_t address)
{
    return cuda_created(cuda_creation(call, type, bytes), result, address);
}

CUresult cuda_alloc_v1(const struct call *call, CUdeviceptr_v1 *pointer, unsigned bytes)
{
    CUresult result = HOOK_REAL(cuMemAlloc, call)(pointer, bytes);
    return allocated(call, &cuda_types.device_memory, bytes, result, CUDA_OUT(result, pointer));
}

CUresult cuda_alloc(const struct call *call, CUdeviceptr *pointer, size_t bytes)
{
    CUresult result = HOOK_REAL(cuMemAlloc_v2, call)(pointer, bytes);
    return allocated(call, &cuda_types.device_memory, bytes, result, CUDA_OUT(result, pointer));
}

CUresult cuda_alloc_pitch_v1(const struct call *call, CUdeviceptr_v1 *pointer, unsigned *pitch,
                             unsigned width, unsigned height, unsigned element)
{
    CUresult result = HOOK_REAL(cuMemAllocPitch, call)(pointer, pitch, width, height, element);
    uint64_t row = result == CUDA_SUCCESS && pitch ? *pitch : width;
    return allocated(call, &cuda_types.device_memory, row * height, result,
                     CUDA_OUT(result, pointer));
}

CUresult cuda_alloc_pitch(const struct call *call, CUdeviceptr *pointer, size_t *pitch,
                          size_t width, size_t height, unsigned element)
{
    CUresult result = HOOK_REAL(cuMemAllocPitch_v2, call)(pointer, pitch, width, height, element);
    uint64_t row = result == CUDA_SUCCESS && pitch ? *pitch : width;
    return allocated(call, &cuda_types.device_memory, row * height, result,
                     CUDA_OUT(result, pointer));
}

CUresult cuda_alloc_managed(const struct call *call, CUdeviceptr *pointer, size_t bytes,
                            unsigned flags)
{
    CUresult result = HOOK_REAL(cuMemAllocManaged, call)(pointer, bytes, flags);
    return allocated(call, &cuda_types.managed_memory, bytes, result, CUDA_OUT(result, pointer));
}

CUresult cuda_alloc_host_v1(const struct call *call, void **pointer, unsigned bytes)
{
    CUresult result = HOOK_REAL(cuMemAllocHost, call)(pointer, bytes);
    return allocated(call, &cuda_types.pinned_memory, bytes, result, CUDA_OUT(result, pointer));
}

CUresult cuda_alloc_host(const struct call *call, void **pointer, size_t bytes)
{
    CUresult result = HOOK_REAL(cuMemAllocHost_v2, call)(pointer, bytes);
    return allocated(call, &cuda_types.pinned_memory, bytes, result, CUDA_OUT(result, pointer));
}

CUresult cuda_host_alloc(const struct call *call, void **pointer, size_t bytes, unsigned flags)
{
    CUresult result = HOOK_REAL(cuMemHostAlloc, call)(pointer, bytes, flags);
    return allocated(call, &cuda_types.pinned_memory, bytes, result, CUDA_OUT(result, pointer));
}

CUresult cuda_host_register(const struct call *call, void *pointer, size_t bytes, unsigned flags)
{
    CUresult result = HOOK_REAL(cuMemHostRegister_v2, call)(pointer, bytes, flags);
    return allocated(call, &cuda_types.registered_memory, bytes, result, (uintptr_t)pointer);
}
