/* Buffers. A failed creation returns NULL, so the optional error code is never needed. */
#include "opencl/hooks.h"

static const struct resource_type buffer_type = {"opencl", "buffer", "OpenCL buffer memory",
                                                 SPACE_OPENCL_MEMORY, true},
                                  sub_buffer_type = {"opencl", "sub-buffer", "OpenCL sub-buffer",
                                                     SPACE_OPENCL_MEMORY, false};

static struct ledger_key key_of(cl_mem memory)
{
    return (struct ledger_key){SPACE_OPENCL_MEMORY, (uintptr_t)memory};
}

static cl_mem created(const struct call *call, const struct resource_type *type, size_t bytes,
                      cl_mem parent, cl_mem memory)
{
    event_create(&(struct creation){.call = call->hook->call,
                                    .type = type,
                                    .device = RECORD_NO_DEVICE,
                                    .handle = (uintptr_t)memory,
                                    .bytes = bytes,
                                    .holds = key_of(parent)});
    return memory;
}

cl_mem opencl_create_buffer(const struct call *call, cl_context context, cl_mem_flags flags,
                            size_t bytes, void *host, cl_int *error)
{
    return created(call, &buffer_type, bytes, NULL,
                   HOOK_REAL(clCreateBuffer, call)(context, flags, bytes, host, error));
}

cl_mem opencl_create_buffer_with_properties(const struct call *call, cl_context context,
                                            const cl_mem_properties *properties, cl_mem_flags flags,
                                            size_t bytes, void *host, cl_int *error)
{
    return created(call, &buffer_type, bytes, NULL,
                   HOOK_REAL(clCreateBufferWithProperties, call)(context, properties, flags, bytes,
                                                                 host, error));
}

/* It has no bytes of its own, and keeps all of its parent's alive. */
cl_mem opencl_create_sub_buffer(const struct call *call, cl_mem parent, cl_mem_flags flags,
                                cl_buffer_create_type type, const void *region, cl_int *error)
{
    return created(call, &sub_buffer_type, 0, parent,
                   HOOK_REAL(clCreateSubBuffer, call)(parent, flags, type, region, error));
}

cl_int opencl_retain_memory(const struct call *call, cl_mem memory)
{
    cl_int result = HOOK_REAL(clRetainMemObject, call)(memory);
    if (result == CL_SUCCESS)
        event_retain(key_of(memory));
    return result;
}

cl_int opencl_release_memory(const struct call *call, cl_mem memory)
{
    struct ledger_release release;
    event_release_begin(&release, key_of(memory), false);
    cl_int result = HOOK_REAL(clReleaseMemObject, call)(memory);
    event_release_end(&release, result == CL_SUCCESS);
    return result;
}
