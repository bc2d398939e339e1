/* Just enough of an OpenCL library to free SVM through a queue. */
#include <stdlib.h>

void *clSVMAlloc(void *context, unsigned long flags, size_t bytes, unsigned alignment)
{
    return malloc(bytes);
}

int clEnqueueSVMFree(void *queue, unsigned count, void **pointers, void *callback, void *data,
                     unsigned waits, void *after, void *event)
{
    free(pointers[0]);
    return 0;
}
