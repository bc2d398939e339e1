/*
 * Usage: scale live|sites|contexts|wrong COUNT. Leaks that many blocks from one site, or one from
 * each of that many sites or contexts, or frees that many interior pointers. Prints the time taken,
 * the longest call and the memory in use.
 */
#include <sys/resource.h>
#include <time.h>

#include "../programs/cuda_client.h"

static double seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static __attribute__((noinline)) void descend(int frames, long site)
{
    if (!frames) {
        allocate(88);
    } else if (site & 1) {
        descend(frames - 1, site >> 1);
        __asm__ volatile("nop");
    } else {
        descend(frames - 1, site >> 1);
        __asm__ volatile("");
    }
}

int main(int argc, char **argv)
{
    long count = strtol(argv[2], NULL, 10);
    use_primary(0);
    double start = seconds(), last = start, longest = 0;
    for (long i = 0; i < count; i++) {
        CUcontext context = argv[1][0] == 'c' ? new_context() : NULL;
        if (argv[1][0] == 'w')
            cuMemFree(allocate(88) + 8);
        else
            descend(32, argv[1][0] == 's' ? i : 0);
        if (context)
            OK(cuCtxDestroy(context));
        double now = seconds();
        longest = now - last > longest ? now - last : longest;
        last = now;
    }
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%.2f s, longest call %.1f ms, %ld MiB\n", last - start, longest * 1e3,
           usage.ru_maxrss >> 10);
    return 0;
}
