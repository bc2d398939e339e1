/* Another preload, which wraps a hooked call and one that is not. */
#include <cuda.h>
#include <dlfcn.h>
#include <stdio.h>

CUresult cuMemAlloc(CUdeviceptr *pointer, size_t bytes)
{
    printf("layer %zu\n", bytes);
    return ((__typeof__(cuMemAlloc) *)dlsym(RTLD_NEXT, "cuMemAlloc_v2"))(pointer, bytes);
}

int getpagesize(void)
{
    return ((int (*)(void))dlsym(RTLD_NEXT, "getpagesize"))();
}
