#include "cli/plant.h"

#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>

#include "base/heap.h"

/* Calls a function of the library. */
#define CALL(result, name, parameters, ...) \
    ((result(*) parameters)find(library, #name))(__VA_ARGS__)

static void *find(void *library, const char *name)
{
    void *function = dlsym(library, name);
    if (!function) {
        printf("the library has no %s", name);
        exit(PLANT_UNAVAILABLE);
    }
    return function;
}

static const char *plant_in_cuda(void *library)
{
    void *context = NULL;
    uint64_t block;
    int error = CALL(int, cuInit, (unsigned), 0);
    if (!error)
        error = CALL(int, cuDevicePrimaryCtxRetain, (void **, int), &context, 0);
    if (!error)
        error = CALL(int, cuCtxSetCurrent, (void *), context);
    if (!error)
        error = CALL(int, cuMemAlloc_v2, (uint64_t *, size_t), &block, PLANT_BYTES);
    return error ? heap_printf("the driver answers with error %d", error) : NULL;
}

static const char *plant_in_opencl(void *library)
{
    enum { MAX_PLATFORMS = 16, READ_WRITE = 1 };
    void *platforms[MAX_PLATFORMS], *device = NULL;
    unsigned count = 0;
    int error = CALL(int, clGetPlatformIDs, (unsigned, void **, unsigned *), MAX_PLATFORMS,
                     platforms, &count);
    for (unsigned i = 0; !error && !device && i < count && i < MAX_PLATFORMS; i++)
        CALL(int, clGetDeviceIDs, (void *, uint64_t, unsigned, void **, unsigned *), platforms[i],
             UINT32_MAX, 1, &device, NULL);
    if (!device)
        return "there is no device";
    void *context =
        CALL(void *, clCreateContext, (void *, unsigned, void **, void *, void *, int *), NULL, 1,
             &device, NULL, NULL, &error);
    if (!error)
        CALL(void *, clCreateBuffer, (void *, uint64_t, size_t, void *, int *), context, READ_WRITE,
             PLANT_BYTES, NULL, &error);
    return error ? heap_printf("the driver answers with error %d", error) : NULL;
}

const struct planter planters[] = {
    {"CUDA", "libcuda.so.1", plant_in_cuda}, {"OpenCL", "libOpenCL.so.1", plant_in_opencl}, {NULL}};

int plant_leak(const char *name)
{
    const struct planter *planter = planters;
    while (planter->name && strcmp(planter->name, name) != 0)
        planter++;
    void *library = planter->name ? dlopen(planter->library, RTLD_NOW) : NULL;
    const char *problem = library         ? planter->plant(library)
                          : planter->name ? heap_printf("%s cannot be loaded", planter->library)
                                          : "no such API";
    if (problem)
        fputs(problem, stdout);
    return problem ? PLANT_UNAVAILABLE : 0;
}
