#include "opencl/hooks.h"

/* Hooked only so that a program that allocates nothing still counts as checked. */
cl_int opencl_get_platforms(const struct call *call, cl_uint capacity, cl_platform_id *platforms,
                            cl_uint *count)
{
    return HOOK_REAL(clGetPlatformIDs, call)(capacity, platforms, count);
}
