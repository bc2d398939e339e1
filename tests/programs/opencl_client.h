/* What the OpenCL test programs share. */
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>

#include "client.h"

static cl_platform_id platform;
static cl_device_id device;

static inline cl_context new_opencl_context(void)
{
    OK(clGetPlatformIDs(1, &platform, NULL));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    CHECK(context);
    return context;
}

static inline __attribute__((always_inline)) cl_mem new_buffer(cl_context context, size_t bytes)
{
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, NULL, NULL);
    CHECK(buffer);
    return buffer;
}

static inline __attribute__((always_inline)) cl_command_queue new_queue(cl_context context)
{
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    CHECK(queue);
    return queue;
}
