/* An OpenCL library with what PoCL lacks: pipes, GL sharing, Intel's USM, and a full device. */
#include "opencl_client.h"

#include <CL/cl_gl.h>

static void *allocate(size_t bytes, cl_int *error)
{
    if (error)
        *error = bytes >> 30 ? CL_MEM_OBJECT_ALLOCATION_FAILURE : CL_SUCCESS;
    return bytes >> 30 ? NULL : malloc(bytes + 1);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t bytes, void *host,
                      cl_int *error)
{
    return allocate(bytes, error);
}

cl_mem clCreatePipe(cl_context context, cl_mem_flags flags, cl_uint size, cl_uint count,
                    const cl_pipe_properties *properties, cl_int *error)
{
    return allocate(1, error);
}

cl_mem clCreateFromGLBuffer(cl_context context, cl_mem_flags flags, cl_GLuint name, cl_int *error)
{
    return allocate(1, error);
}

static void *host_alloc(cl_context context, const void *properties, size_t bytes, cl_uint alignment,
                        cl_int *error)
{
    return allocate(bytes, error);
}

static void *device_alloc(cl_context context, cl_device_id on, const void *properties, size_t bytes,
                          cl_uint alignment, cl_int *error)
{
    return allocate(bytes, error);
}

static cl_int usm_free(cl_context context, void *pointer)
{
    free(pointer);
    return CL_SUCCESS;
}

void *clGetExtensionFunctionAddress(const char *name)
{
    if (!strstr(name, "INTEL") || !strstr(name, "Mem"))
        return NULL;
    return strstr(name, "Free")   ? (void *)usm_free
           : strstr(name, "Host") ? (void *)host_alloc
                                  : (void *)device_alloc;
}

void *clGetExtensionFunctionAddressForPlatform(cl_platform_id on, const char *name)
{
    return clGetExtensionFunctionAddress(name);
}
