/* A driver without the stand-in's one lock, and its table, so that all waits and pauses are
 * gpuleak's. */
#include <stdint.h>
#include <stdlib.h>

static int context;

int cuInit(unsigned flags)
{
    return 0;
}

int cuCtxSetCurrent(void *current)
{
    return 0;
}

int cuCtxGetCurrent(void **current)
{
    *current = &context;
    return 0;
}

int cuDevicePrimaryCtxRetain(void **current, int device)
{
    return cuCtxGetCurrent(current);
}

int cuMemAlloc_v2(void **block, size_t size)
{
    return !(*block = malloc(size));
}

int cuMemFree_v2(void *block)
{
    free(block);
    return 0;
}
