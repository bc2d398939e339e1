/* cuBLAS's handles and settings. */
#include "library.h"

enum { HANDLE_BYTES = 128 << 10 };

int cublasCreate_v2(void **handle)
{
    return handle_create(handle, HANDLE_BYTES);
}

int cublasDestroy_v2(void *handle)
{
    return handle_destroy(handle);
}

int cublasGetMathMode(void *handle, int *mode)
{
    *mode = 0;
    return 0;
}

int cublasGetPointerMode_v2(void *handle, int *mode)
{
    *mode = 0;
    return 0;
}

int cublasGetVersion_v2(void *handle, int *version)
{
    *version = CUDART_VERSION * 10;
    return 0;
}
