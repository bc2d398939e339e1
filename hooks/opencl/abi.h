/* The part of the OpenCL ABI that gpuleak uses. Tests compare it with the Khronos headers. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { CL_SUCCESS = 0 };

typedef int32_t cl_int;
typedef uint32_t cl_uint, cl_buffer_create_type;
typedef uint64_t cl_mem_flags, cl_mem_properties;

typedef struct _cl_platform_id *cl_platform_id;
typedef struct _cl_context *cl_context;
typedef struct _cl_mem *cl_mem;
