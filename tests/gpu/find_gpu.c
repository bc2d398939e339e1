/* Prints the first CUDA device's name and the driver's version. Fails if there is no device. */
#include <dlfcn.h>
#include <stdio.h>

int main(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    if (!driver)
        return 1;
    int (*initialise)(unsigned) = dlsym(driver, "cuInit");
    int (*get_name)(char *, int, int) = dlsym(driver, "cuDeviceGetName");
    int (*get_version)(int *) = dlsym(driver, "cuDriverGetVersion");
    char name[256];
    int version;
    if (initialise(0) || get_name(name, sizeof name, 0) || get_version(&version))
        return 1;
    printf("%s, CUDA driver %d.%d\n", name, version / 1000, version % 1000 / 10);
    return 0;
}
