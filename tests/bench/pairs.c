/*
 * Usage: pairs WORK DEPTH SITES THREADS [tree|PAIRS]. Prints the nanoseconds that one allocation
 * and its free take, with 1,000 live, from SITES stacks in turn that are DEPTH frames deep. The
 * stacks differ in one outer frame, or with `tree` in one frame for each bit of the site's number.
 */
#include <gpuleak.h>
#include <pthread.h>
#include <time.h>

#include "../programs/cuda_client.h"
#include "../programs/opencl_client.h"

enum { LIVE = 1000 };

static long depth, sites, pairs = 400000;
static bool is_tree;
static cl_context context;
static cl_command_queue queue;
static gpuleak_pool *pool;

static void with_malloc(void **block)
{
    free(*block);
    *block = malloc(64);
}

static void with_cuda(void **block)
{
    OK(*block ? cuMemFree((CUdeviceptr)*block) : 0);
    OK(cuMemAlloc((CUdeviceptr *)block, 64));
}

static void with_async(void **block)
{
    OK(*block ? cuMemFreeAsync((CUdeviceptr)*block, NULL) : 0);
    OK(cuMemAllocAsync((CUdeviceptr *)block, 64, NULL));
}

static void with_opencl(void **block)
{
    OK(*block ? clReleaseMemObject(*block) : 0);
    *block = new_buffer(context, 64);
}

static void with_events(void **block)
{
    OK(*block ? clReleaseEvent(*block) : 0);
    OK(clEnqueueMarkerWithWaitList(queue, 0, NULL, (cl_event *)block));
}

static void with_pool(void **block)
{
    gpuleak_pool_free(pool, (uintptr_t)*block);
    gpuleak_pool_alloc(pool, (uintptr_t)(*block = block), 64);
}

static void with_scope(void **block)
{
    gpuleak_scope scope = gpuleak_scope_begin();
    OK(cuMemFree(allocate(64)));
    CHECK(gpuleak_scope_end(scope, NULL) == 0);
}

static void with_launch(void **block)
{
    OK(cuLaunchKernel(NULL, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL));
}

static void (*replace)(void **block);

static __attribute__((noinline)) void descend(long frames, long site, void **block)
{
    if (!frames) {
        replace(block);
        __asm__ volatile("");
    } else if (site & 1) {
        descend(frames - 1, site >> 1, block);
        __asm__ volatile("nop");
    } else {
        descend(frames - 1, site >> 1, block);
        __asm__ volatile("");
    }
}

/* A thousand functions, each a site. */
/* clang-format off */
#define TEN(f, n) f(n##0) f(n##1) f(n##2) f(n##3) f(n##4) f(n##5) f(n##6) f(n##7) f(n##8) f(n##9)
#define HUNDRED(f, n) TEN(f, n##0) TEN(f, n##1) TEN(f, n##2) TEN(f, n##3) TEN(f, n##4) TEN(f, n##5) TEN(f, n##6) TEN(f, n##7) TEN(f, n##8) TEN(f, n##9)
#define THOUSAND(f) HUNDRED(f, 10) HUNDRED(f, 11) HUNDRED(f, 12) HUNDRED(f, 13) HUNDRED(f, 14) HUNDRED(f, 15) HUNDRED(f, 16) HUNDRED(f, 17) HUNDRED(f, 18) HUNDRED(f, 19)
#define DEFINE(n) static void site_##n(void **block) { descend(depth - 1, 0, block); __asm__ volatile("" ::"i"(n)); }
#define LISTED(n) site_##n,
THOUSAND(DEFINE)
static void (*const callers[])(void **) = {THOUSAND(LISTED)};
/* clang-format on */

static void *work(void *unused)
{
    void *blocks[LIVE] = {0};
    use_primary(0);
    for (long i = 0, site = 0; i < pairs; i++, site = site + 1 < sites ? site + 1 : 0)
        if (is_tree)
            descend(depth, site, &blocks[i % LIVE]);
        else
            callers[site](&blocks[i % LIVE]);
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t threads[16];
    long count = strtol(argv[4], NULL, 10);
    static const struct {
        const char *name;
        void (*replace)(void **);
    } works[] = {{"malloc", with_malloc}, {"cuda", with_cuda},     {"async", with_async},
                 {"opencl", with_opencl}, {"events", with_events}, {"pool", with_pool},
                 {"scope", with_scope},   {"launch", with_launch}};
    for (size_t i = 0; i < sizeof works / sizeof works[0]; i++)
        if (strcmp(argv[1], works[i].name) == 0)
            replace = works[i].replace;
    is_tree = argc > 5 && strcmp(argv[5], "tree") == 0;
    pairs = argc > 5 && !is_tree ? strtol(argv[5], NULL, 10) : pairs;
    depth = strtol(argv[2], NULL, 10);
    sites = strtol(argv[3], NULL, 10);
    use_primary(0);
    pool = gpuleak_pool_create("pool");
    if (replace == with_opencl || replace == with_events) {
        context = new_opencl_context();
        queue = new_queue(context);
    }

    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (long i = 0; i < count; i++)
        OK(pthread_create(&threads[i], NULL, work, NULL));
    for (long i = 0; i < count; i++)
        OK(pthread_join(threads[i], NULL));
    clock_gettime(CLOCK_MONOTONIC, &end);
    printf("ns %.1f\n",
           ((double)(end.tv_sec - start.tv_sec) * 1e9 + (double)(end.tv_nsec - start.tv_nsec)) /
               (double)pairs);
    return 0;
}
