/*
 * Leaks 100 bytes and frees 7, reaching the driver as ROUTE says. Built with -shared it is a
 * plug-in, which works in its constructor if EARLY is defined.
 */
#include <cuda.h>
#include <dlfcn.h>

#include "client.h"

#if defined(ROUTE_LINKED)
#define FIND(name) name
#elif defined(ROUTE_TABLE)
#define FIND(name)                                        \
    ({                                                    \
        static __typeof__(name) *volatile pointer = name; \
        pointer;                                          \
    })
#else
#define QUOTE(name) #name
#define FIND(name) ((__typeof__(name) *)find(QUOTE(name)))

static void *find(const char *name)
{
#if defined(ROUTE_HANDLE)
    void *handle = dlopen("libcuda.so.1", RTLD_LAZY);
#elif defined(ROUTE_PROGRAM)
    void *handle = dlopen(NULL, RTLD_LAZY);
#elif defined(ROUTE_DEFAULT)
    void *handle = RTLD_DEFAULT;
#else
    void *handle = RTLD_NEXT;
#endif
#if defined(OPEN_GLOBAL)
    dlopen("libcuda.so.1", RTLD_LAZY | RTLD_GLOBAL);
#endif
    CHECK(!dlsym(handle, "cuNothing"));
    void *function = dlsym(handle, name);
    CHECK(function && !dlerror());
    return function;
}
#endif

#if defined(EARLY)
__attribute__((constructor))
#endif
static void
work(void)
{
    CUcontext context;
    CUdeviceptr pointer;
    OK(FIND(cuInit)(0));
    OK(FIND(cuCtxCreate)(&context, NULL, 0, 0));
    OK(FIND(cuMemAlloc)(&pointer, 100));
    OK(FIND(cuMemAlloc)(&pointer, 7));
    OK(FIND(cuMemFree)(pointer));
}

int main(void)
{
#if !defined(EARLY)
    work();
#endif
    return 0;
}
