/* What the stand-ins for NVIDIA's maths libraries share. Their handles hold device memory, as the
 * real ones do. Each library's status is 0 for success. */
#pragma once

#include <cuda_runtime_api.h>

enum { LIBRARY_FAILED = 3, DESCRIPTOR_BYTES = 64 };

static inline int handle_create(void **handle, size_t bytes)
{
    return cudaMalloc(handle, bytes) ? LIBRARY_FAILED : 0;
}

/* It succeeds even after the runtime has unloaded. */
static inline int handle_destroy(void *handle)
{
    cudaFree(handle);
    return 0;
}
