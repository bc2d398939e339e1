/* Calls a version of an entry point that no header has yet. */
#include <dlfcn.h>

#include "cuda_client.h"

int cuMemAlloc_v9(void);

int main(int argc, char **argv)
{
#ifdef LINKED
    printf("%d\n", cuMemAlloc_v9());
#else
    CHECK(!dlsym(RTLD_DEFAULT, "cuMemFree_v9"));
    printf("%d\n", ((int (*)(void))dlsym(RTLD_DEFAULT, "cuMemAlloc_v9"))());
#endif
    if (argc > 1)
        OK(cuInit(0));
    return 0;
}
