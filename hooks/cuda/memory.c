/* Device, pitched, managed and pinned memory, which all end with their context. */
#include "cuda/hooks.h"

static const struct resource_type device_memory = {"cuda", "device", "CUDA device memory",
                                                   SPACE_CUDA_POINTER, true},
                                  managed_memory = {"cuda", "managed", "CUDA managed memory",
                                                    SPACE_CUDA_POINTER, true},
                                  pinned_memory = {"cuda", "pinned", "CUDA pinned host memory",
                                                   SPACE_CUDA_POINTER, true};

static void allocated(const struct call *call, const struct resource_type *type, uint64_t address,
                      uint64_t bytes)
{
    event_create(&(struct creation){.call = call->hook->call,
                                    .type = type,
                                    .device = cuda_current_device(call),
                                    .handle = address,
                                    .bytes = bytes,
                                    .owner = cuda_current_context(call)});
}

CUresult cuda_alloc_v1(const struct call *call, CUdeviceptr_v1 *pointer, unsigned bytes)
{
    CUresult result = HOOK_REAL(cuMemAlloc, call)(pointer, bytes);
    if (result == CUDA_SUCCESS && pointer)
        allocated(call, &device_memory, *pointer, bytes);
    return result;
}

CUresult cuda_alloc(const struct call *call, CUdeviceptr *pointer, size_t bytes)
{
    CUresult result = HOOK_REAL(cuMemAlloc_v2, call)(pointer, bytes);
    if (result == CUDA_SUCCESS && pointer)
        allocated(call, &device_memory, *pointer, bytes);
    return result;
}

CUresult cuda_alloc_pitch_v1(const struct call *call, CUdeviceptr_v1 *pointer, unsigned *pitch,
                             unsigned width, unsigned height, unsigned element)
{
    CUresult result = HOOK_REAL(cuMemAllocPitch, call)(pointer, pitch, width, height, element);
    if (result == CUDA_SUCCESS && pointer && pitch)
        allocated(call, &device_memory, *pointer, (uint64_t)*pitch * height);
    return result;
}

CUresult cuda_alloc_pitch(const struct call *call, CUdeviceptr *pointer, size_t *pitch,
                          size_t width, size_t height, unsigned element)
{
    CUresult result = HOOK_REAL(cuMemAllocPitch_v2, call)(pointer, pitch, width, height, element);
    if (result == CUDA_SUCCESS && pointer && pitch)
        allocated(call, &device_memory, *pointer, *pitch * height);
    return result;
}

CUresult cuda_alloc_managed(const struct call *call, CUdeviceptr *pointer, size_t bytes,
                            unsigned flags)
{
    CUresult result = HOOK_REAL(cuMemAllocManaged, call)(pointer, bytes, flags);
    if (result == CUDA_SUCCESS && pointer)
        allocated(call, &managed_memory, *pointer, bytes);
    return result;
}

CUresult cuda_alloc_host_v1(const struct call *call, void **pointer, unsigned bytes)
{
    CUresult result = HOOK_REAL(cuMemAllocHost, call)(pointer, bytes);
    if (result == CUDA_SUCCESS && pointer)
        allocated(call, &pinned_memory, (uintptr_t)*pointer, bytes);
    return result;
}

CUresult cuda_alloc_host(const struct call *call, void **pointer, size_t bytes)
{
    CUresult result = HOOK_REAL(cuMemAllocHost_v2, call)(pointer, bytes);
    if (result == CUDA_SUCCESS && pointer)
        allocated(call, &pinned_memory, (uintptr_t)*pointer, bytes);
    return result;
}

CUresult cuda_host_alloc(const struct call *call, void **pointer, size_t bytes, unsigned flags)
{
    CUresult result = HOOK_REAL(cuMemHostAlloc, call)(pointer, bytes, flags);
    if (result == CUDA_SUCCESS && pointer)
        allocated(call, &pinned_memory, (uintptr_t)*pointer, bytes);
    return result;
}

CUresult cuda_free_v1(const struct call *call, CUdeviceptr_v1 pointer)
{
    struct ledger_release release = cuda_release_begin(SPACE_CUDA_POINTER, pointer);
    return cuda_release_end(&release, HOOK_REAL(cuMemFree, call)(pointer));
}

CUresult cuda_free(const struct call *call, CUdeviceptr pointer)
{
    struct ledger_release release = cuda_release_begin(SPACE_CUDA_POINTER, pointer);
    return cuda_release_end(&release, HOOK_REAL(cuMemFree_v2, call)(pointer));
}

CUresult cuda_free_host(const struct call *call, void *pointer)
{
    struct ledger_release release = cuda_release_begin(SPACE_CUDA_POINTER, (uintptr_t)pointer);
    return cuda_release_end(&release, HOOK_REAL(cuMemFreeHost, call)(pointer));
}
