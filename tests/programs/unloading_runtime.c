/* Two calls of a CUDA runtime that unloads from an exit handler. It can be linked statically. */
#include "cuda_client.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { UNLOADING = 4 };

static int has_started, has_unloaded;

static void unload(void)
{
    has_unloaded = 1;
}

int cudaMalloc(void **block, size_t size)
{
    if (!has_started++) {
        use_primary(0);
        atexit(unload);
    }
    return cuMemAlloc((CUdeviceptr *)block, size);
}

int cudaFree(void *block)
{
    return has_unloaded ? UNLOADING : (int)cuMemFree((CUdeviceptr)block);
}

#ifdef __cplusplus
}
#endif
