/*
 * Usage: pairs cuda|opencl|malloc DEPTH SITES THREADS. Prints the nanoseconds that one allocation
 * and its free take, with 1,000 blocks live, from SITES stacks in turn that are DEPTH frames deep.
 */
#include <pthread.h>
#include <time.h>

#include "../programs/cuda_client.h"
#include "../programs/opencl_client.h"

enum { LIVE = 1000, PAIRS = 400000 };

static char api;
static long depth, sites;
static cl_context context;

static void replace(void **block)
{
    if (api == 'c') {
        OK(*block ? cuMemFree((CUdeviceptr)*block) : 0);
        OK(cuMemAlloc((CUdeviceptr *)block, 64));
    } else if (api == 'o') {
        OK(*block ? clReleaseMemObject(*block) : 0);
        *block = new_buffer(context, 64);
    } else {
        free(*block);
        *block = malloc(64);
    }
}

/* The outermost frames tell the sites apart, so all share their inner ones. */
static __attribute__((noinline)) void descend(long frames, long site, void **block)
{
    if (!frames) {
        replace(block);
    } else if (site & 1) {
        descend(frames - 1, site >> 1, block);
        __asm__ volatile("nop");
    } else {
        descend(frames - 1, site >> 1, block);
        __asm__ volatile("");
    }
}

static void *work(void *unused)
{
    void *blocks[LIVE] = {0};
    use_primary(0);
    for (long i = 0; i < PAIRS; i++)
        descend(depth, i % sites, &blocks[i % LIVE]);
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t threads[16];
    long count = strtol(argv[4], NULL, 10);
    api = argv[1][0];
    depth = strtol(argv[2], NULL, 10);
    sites = strtol(argv[3], NULL, 10);
    use_primary(0);
    context = api == 'o' ? new_opencl_context() : NULL;

    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (long i = 0; i < count; i++)
        OK(pthread_create(&threads[i], NULL, work, NULL));
    for (long i = 0; i < count; i++)
        OK(pthread_join(threads[i], NULL));
    clock_gettime(CLOCK_MONOTONIC, &end);
    printf("ns %.1f\n",
           ((double)(end.tv_sec - start.tv_sec) * 1e9 + (double)(end.tv_nsec - start.tv_nsec)) /
               PAIRS);
    return 0;
}
