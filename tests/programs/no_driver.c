/* Probes for a driver that is not in its scope, and prints what it is told. */
#include <dlfcn.h>
#include <errno.h>

#include "client.h"

extern int cuMemFreeHost(void *) __attribute__((weak));

/* Loaders written by hand keep variables under the entry points' names. */
int (*cuMemAllocManaged)(void);

static void probe(const char *how, void *handle)
{
    errno = EDOM;
    void *found = dlsym(handle, "cuInit");
    int error = errno;
    const char *message = dlerror();
    printf("%s: %p %d %s\n", how, found, error, message ? strstr(message, "undefined") : "-");
    CHECK(!dlerror());
}

int main(void)
{
    probe("default", RTLD_DEFAULT);
    probe("next", RTLD_NEXT);
    probe("program", dlopen(NULL, RTLD_LAZY));
    probe("libm", dlopen("libm.so.6", RTLD_LAZY));
    cuMemAllocManaged = main;
    printf("%d %d\n", cuMemFreeHost != NULL, cuMemAllocManaged == main);
    return 0;
}
