/* What an entry point does where the stand-in has no definition. See standin_runtime.py. */
#include <stdlib.h>

#include "library.h"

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

int default_create(void **descriptor)
{
    *descriptor = calloc(1, DESCRIPTOR_BYTES);
    return *descriptor ? 0 : LIBRARY_FAILED;
}

int default_destroy(void *descriptor)
{
    free(descriptor);
    return 0;
}
