/* Virtual memory, which belongs to no context. A mapping's key is its address plus one. */
#include "driver.h"

enum { GRANULARITY = 2 << 20 };

CUresult cuMemGetAllocationGranularity(size_t *granularity, const CUmemAllocationProp *properties,
                                       CUmemAllocationGranularity_flags option)
{
    ENTER();
    *granularity = GRANULARITY;
    return CUDA_SUCCESS;
}

CUresult cuMemCreate(CUmemGenericAllocationHandle *handle, size_t bytes,
                     const CUmemAllocationProp *properties, unsigned long long flags)
{
    ENTER();
    REQUIRE(bytes && bytes % GRANULARITY == 0 && properties && !flags, INVALID_VALUE);
    REQUIRE(is_device(properties->location.id), INVALID_DEVICE);
    return object_create(PHYSICAL, bytes, false, handle);
}

CUresult cuMemImportFromShareableHandle(CUmemGenericAllocationHandle *handle, void *shared,
                                        CUmemAllocationHandleType type)
{
    ENTER();
    return object_create(PHYSICAL, 0, false, handle);
}

CUresult cuMemRetainAllocationHandle(CUmemGenericAllocationHandle *handle, void *address)
{
    ENTER();
    const struct object *mapping = object_find(MAPPING, (uintptr_t)address + 1);
    REQUIRE(handle && mapping, INVALID_VALUE);
    mapping->holds->references++;
    *handle = mapping->holds->handle;
    return CUDA_SUCCESS;
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle)
{
    ENTER();
    return object_destroy(PHYSICAL, handle, CUDA_ERROR_INVALID_VALUE);
}

CUresult cuMemAddressReserve(CUdeviceptr *address, size_t bytes, size_t alignment, CUdeviceptr wish,
                             unsigned long long flags)
{
    ENTER();
    REQUIRE(address && bytes && !flags, INVALID_VALUE);
    *address = address_space(bytes);
    object_new(RANGE, 0, NULL, *address)->extent = bytes;
    return CUDA_SUCCESS;
}

CUresult cuMemAddressFree(CUdeviceptr address, size_t bytes)
{
    ENTER();
    const struct object *range = object_find(RANGE, address);
    REQUIRE(range && range->extent == bytes, INVALID_VALUE);
    return object_destroy(RANGE, address, CUDA_ERROR_INVALID_VALUE);
}

CUresult cuMemMap(CUdeviceptr address, size_t bytes, size_t offset,
                  CUmemGenericAllocationHandle handle, unsigned long long flags)
{
    ENTER();
    struct object *physical = object_find(PHYSICAL, handle);
    REQUIRE(physical && physical->references && bytes && bytes % GRANULARITY == 0 && !offset,
            INVALID_VALUE);
    REQUIRE(!object_find(MAPPING, address + 1), INVALID_VALUE);
    struct object *mapping = object_new(MAPPING, 0, NULL, address + 1);
    mapping->extent = bytes;
    object_hold(mapping, physical);
    return CUDA_SUCCESS;
}

CUresult cuMemUnmap(CUdeviceptr address, size_t bytes)
{
    ENTER();
    struct object *mapping;
    size_t covered = 0;
    while (covered < bytes && (mapping = object_find(MAPPING, address + covered + 1)))
        covered += mapping->extent;
    REQUIRE(bytes && covered == bytes, INVALID_VALUE);
    for (covered = 0; covered < bytes; object_delete(mapping)) {
        mapping = object_find(MAPPING, address + covered + 1);
        covered += mapping->extent;
    }
    return CUDA_SUCCESS;
}
