/* A plug-in that leaks 10 bytes, and whose last act is a tail call into its loader. */
#include <stddef.h>

void *clCreateBuffer(void *context, unsigned long flags, size_t bytes, void *host, int *error);
int clReleaseMemObject(void *memory);

int main(void)
{
    clCreateBuffer(NULL, 0, 10, NULL, NULL);
    return clReleaseMemObject(clCreateBuffer(NULL, 0, 5, NULL, NULL));
}
