/* Stands in for CuPy's wrappers of the CUDA runtime, with Cython's signatures. */
#include "cuda_client.h"

void *Py_BuildValue(const char *format, ...);

int runtime_getDevice(int skip_dispatch)
{
    return 0;
}

int runtime_getDeviceCount(int skip_dispatch)
{
    return 1;
}

void *runtime_setDevice(int device, int skip_dispatch)
{
    return Py_BuildValue("");
}

CUdeviceptr runtime_malloc(size_t size, int skip_dispatch)
{
    use_primary(0);
    return allocate(size);
}

void *runtime_free(CUdeviceptr pointer, int skip_dispatch)
{
    OK(cuMemFree(pointer));
    return Py_BuildValue("");
}
