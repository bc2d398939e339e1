/*
 * Usage: scale live|contexts|wrong COUNT, or scale sites COUNT LIBRARY. Leaks that many blocks from
 * one site, or one from each of that many contexts or of the library's functions, or frees that
 * many interior pointers. Prints the seconds taken, those of the longest call, and the KiB in use.
 */
#include <dlfcn.h>
#include <sys/resource.h>
#include <time.h>

#include "../programs/cuda_client.h"

static double seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static __attribute__((noinline)) void descend(long frames)
{
    if (frames)
        descend(frames - 1);
    else
        allocate(88);
    __asm__ volatile("");
}

int main(int argc, char **argv)
{
    long count = strtol(argv[2], NULL, 10);
    void (**sites)(long, void (*)(long)) =
        argc > 3 ? dlsym(dlopen(argv[3], RTLD_NOW), "sites") : NULL;
    use_primary(0);
    double start = seconds(), last = start, longest = 0;
    for (long i = 0; i < count; i++) {
        CUcontext context = argv[1][0] == 'c' ? new_context() : NULL;
        if (argv[1][0] == 'w')
            cuMemFree(allocate(88) + 8);
        else if (sites)
            sites[i](32, descend);
        else
            descend(32);
        if (context)
            OK(cuCtxDestroy(context));
        double now = seconds();
        longest = now - last > longest ? now - last : longest;
        last = now;
    }
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%f %f %ld\n", last - start, longest, usage.ru_maxrss);
    return 0;
}
