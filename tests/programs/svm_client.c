/* A client of svm_loader.c, which calls it while a dlerror is pending. */
#include "opencl_client.h"

#include <dlfcn.h>

int main(void)
{
    dlopen("libmissing.so", RTLD_NOW);
    void *pointer = clSVMAlloc(NULL, 0, 10, 0);
    return clEnqueueSVMFree(NULL, 1, &pointer, NULL, NULL, 0, NULL, NULL);
}
