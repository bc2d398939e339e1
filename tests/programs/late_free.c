/* A library that frees in its destructor and in a handler of its own. */
#include "cuda_client.h"

static CUdeviceptr first, second;

static void free_second(void)
{
    OK(cuMemFree(second));
}

__attribute__((constructor)) static void start(void)
{
    use_primary(0);
    first = allocate(1);
    second = allocate(2);
    atexit(free_second);
}

__attribute__((destructor)) static void stop(void)
{
    cuMemFree(first); /* the driver may have shut down */
}

int main(void)
{
    return 0;
}
