/* What an entry point does where the stand-in has no definition. See standin_runtime.py. */
#include <cuda_runtime_api.h>

int default_nothing(void)
{
    return 0;
}

int default_refuse(void)
{
    return cudaErrorNotSupported;
}

int default_until_unloaded(void)
{
    cudaError_t error = cudaPeekAtLastError();
    return error == cudaErrorCudartUnloading ? (int)error : 0;
}

int default_launch(void)
{
    dim3 one = {1, 1, 1};
    return cudaLaunchKernel(default_launch, one, one, NULL, 0, NULL);
}

/* Callers only pass it back, but some check that it is not NULL. */
int default_descriptor(void **descriptor)
{
    static char nothing;
    *descriptor = &nothing;
    return 0;
}
