/* What the CUDA test programs share. */
#pragma once

#include <cuda.h>

#include "client.h"

static inline CUcontext use_primary(CUdevice device)
{
    CUcontext context;
    OK(cuInit(0));
    OK(cuDevicePrimaryCtxRetain(&context, device));
    OK(cuCtxSetCurrent(context));
    return context;
}

static inline __attribute__((always_inline)) CUdeviceptr allocate(size_t bytes)
{
    CUdeviceptr pointer;
    OK(cuMemAlloc(&pointer, bytes));
    return pointer;
}

static inline CUcontext new_context(void)
{
    CUcontext context;
    OK(cuInit(0));
    OK(cuCtxCreate(&context, NULL, 0, 0));
    return context;
}

#ifndef __cplusplus
static const CUmemPoolProps pool_properties = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                               .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE}};

static inline CUmemAllocationProp on_device(CUdevice device)
{
    return (CUmemAllocationProp){.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                 .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = device}};
}
#endif
