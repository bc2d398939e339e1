/* Memory that belongs to a context. */
#include <stdatomic.h>

#include "driver.h"

enum { PITCH_ALIGNMENT = 512 };

static CUresult allocate(enum type type, void *result, size_t bytes, uintptr_t address)
{
    ENTER();
    REQUIRE(context_current(), INVALID_CONTEXT);
    REQUIRE(result && bytes, INVALID_VALUE);
    struct object *object = object_new(type, bytes, context_current(), address);
    REQUIRE(object, OUT_OF_MEMORY);
    memcpy(result, &object->handle, address ? sizeof(unsigned) : sizeof object->handle);
    return CUDA_SUCCESS;
}

/* The 32-bit ABI gets addresses with no memory behind them. */
static uintptr_t low_address(void)
{
    static _Atomic unsigned next = 1 << 16;
    return atomic_fetch_add(&next, 1 << 16);
}

static size_t pitch_for(size_t width)
{
    return (width + PITCH_ALIGNMENT - 1) / PITCH_ALIGNMENT * PITCH_ALIGNMENT;
}

CUresult cuMemAlloc(CUdeviceptr_v1 *pointer, unsigned bytes)
{
    return allocate(DEVICE_MEMORY, pointer, bytes, low_address());
}

CUresult cuMemAlloc_v2(CUdeviceptr *pointer, size_t bytes)
{
    return allocate(DEVICE_MEMORY, pointer, bytes, 0);
}

CUdeviceptr standin_allocate_unseen(size_t bytes)
{
    CUdeviceptr pointer = 0;
    allocate(DEVICE_MEMORY, &pointer, bytes, 0);
    return pointer;
}

CUresult cuMemAllocPitch(CUdeviceptr_v1 *pointer, unsigned *pitch, unsigned width, unsigned height,
                         unsigned element)
{
    REQUIRE(pitch && (element == 4 || element == 8 || element == 16), INVALID_VALUE);
    *pitch = (unsigned)pitch_for(width);
    return allocate(DEVICE_MEMORY, pointer, (size_t)*pitch * height, low_address());
}

CUresult cuMemAllocPitch_v2(CUdeviceptr *pointer, size_t *pitch, size_t width, size_t height,
                            unsigned element)
{
    REQUIRE(pitch && (element == 4 || element == 8 || element == 16), INVALID_VALUE);
    *pitch = pitch_for(width);
    return allocate(DEVICE_MEMORY, pointer, *pitch * height, 0);
}

CUresult cuMemAllocManaged(CUdeviceptr *pointer, size_t bytes, unsigned flags)
{
    REQUIRE(flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST, INVALID_VALUE);
    return allocate(DEVICE_MEMORY, pointer, bytes, 0);
}

CUresult cuMemAllocHost(void **pointer, unsigned bytes)
{
    return allocate(PINNED_MEMORY, pointer, bytes, 0);
}

CUresult cuMemAllocHost_v2(void **pointer, size_t bytes)
{
    return allocate(PINNED_MEMORY, pointer, bytes, 0);
}

CUresult cuMemHostAlloc(void **pointer, size_t bytes, unsigned flags)
{
    REQUIRE(flags < 8, INVALID_VALUE);
    return allocate(PINNED_MEMORY, pointer, bytes, 0);
}

CUresult cuMemFree_v2(CUdeviceptr pointer)
{
    ENTER();
    return pointer
               ? object_destroy(DEVICE_MEMORY | POOLED_MEMORY, pointer, CUDA_ERROR_INVALID_VALUE)
               : CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr_v1 pointer)
{
    return cuMemFree_v2(pointer);
}

CUresult cuMemFreeHost(void *pointer)
{
    ENTER();
    return pointer ? object_destroy(PINNED_MEMORY, (uintptr_t)pointer, CUDA_ERROR_INVALID_VALUE)
                   : CUDA_SUCCESS;
}

CUresult cuMemHostRegister_v2(void *pointer, size_t bytes, unsigned flags)
{
    ENTER();
    REQUIRE(context_current(), INVALID_CONTEXT);
    REQUIRE(pointer && bytes, INVALID_VALUE);
    REQUIRE(!object_find(~0U, (uintptr_t)pointer), HOST_MEMORY_ALREADY_REGISTERED);
    REQUIRE(object_new(REGISTERED_MEMORY, bytes, context_current(), (uintptr_t)pointer),
            OUT_OF_MEMORY);
    return CUDA_SUCCESS;
}

CUresult cuMemHostUnregister(void *pointer)
{
    ENTER();
    return object_destroy(REGISTERED_MEMORY, (uintptr_t)pointer,
                          CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED);
}

CUresult cuPointerGetAttribute(void *value, CUpointer_attribute attribute, CUdeviceptr pointer)
{
    ENTER();
    const struct object *object =
        object_find(DEVICE_MEMORY | PINNED_MEMORY | POOLED_MEMORY, pointer);
    REQUIRE(object && value, INVALID_VALUE);
    REQUIRE(attribute == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, NOT_SUPPORTED);
    *(int *)value = object->device;
    return CUDA_SUCCESS;
}

CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t bytes)
{
    memmove((void *)to, (const void *)from, bytes);
    return CUDA_SUCCESS;
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream)
{
    return cuMemcpy(to, from, bytes);
}

CUresult cuMemcpyHtoD_v2(CUdeviceptr to, const void *from, size_t bytes)
{
    return cuMemcpy(to, (uintptr_t)from, bytes);
}

CUresult cuMemcpyDtoH_v2(void *to, CUdeviceptr from, size_t bytes)
{
    return cuMemcpy((uintptr_t)to, from, bytes);
}
