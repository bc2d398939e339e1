/* An OpenCL loader that says its NAME when it is called. */
#include <stdio.h>
#include <stdlib.h>

void *clCreateBuffer(void *context, unsigned long flags, size_t bytes, void *host, int *error)
{
    puts(NAME " creates");
    return malloc(1);
}

int clReleaseMemObject(void *memory)
{
    puts(NAME " releases");
    free(memory);
    return 0;
}
