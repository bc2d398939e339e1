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
