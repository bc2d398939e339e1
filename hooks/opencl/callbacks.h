/* Names for the callback types in opencl.def. Include the ABI first. */
#pragma once

typedef void context_callback(const char *, const void *, size_t, void *);
typedef void program_callback(cl_program, void *);
typedef void native_kernel(void *);
typedef void free_callback(cl_command_queue, cl_uint, void **, void *);
