/* Awkward places from which to call the driver. Each case leaks 100 bytes. */
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cuda_client.h"

static void *first_call(void *unused)
{
    volatile char in_use[2048] = {0};
    use_primary(in_use[0]);
    allocate(100);
    return NULL;
}

static void small_stack(void)
{
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    OK(pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN));
    OK(pthread_create(&thread, &attributes, first_call, NULL));
    OK(pthread_join(thread, NULL));
}

static void *cancelled_early(void *unused)
{
    pthread_cancel(pthread_self());
    use_primary(0);
    allocate(100);
    pthread_testcancel();
    return NULL;
}

/* The stand-in has no cancellation point, so gpuleak must add none. */
static void cancellation_pending(void)
{
    pthread_t thread;
    void *result;
    OK(pthread_create(&thread, NULL, cancelled_early, NULL));
    CHECK(pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED);
}

static void on_stream(void *unused)
{
    allocate(100);
}

static void driver_callback(void)
{
    use_primary(0);
    OK(cuLaunchHostFunc(NULL, on_stream, NULL));
}

static __attribute__((noinline)) void from_depth(int depth, size_t leak)
{
    if (depth)
        from_depth(depth - 1, leak);
    else if (leak)
        allocate(leak);
    else
        OK(cuMemFree(allocate(1)));
    __asm__ volatile("");
}

/* Every descriptor that gpuleak might have kept becomes a file, which must stay untouched. */
static void reused_descriptors(void)
{
    use_primary(0);
    from_depth(0, 0);
    for (int descriptor = 3; descriptor < 64; descriptor++)
        close(descriptor);
    int file = open("data", O_RDWR | O_CREAT, 0600);
    CHECK(write(file, "data", 4) == 4 && lseek(file, 0, SEEK_SET) == 0);
    while (dup(file) < 63)
        continue;
    for (int depth = 0; depth < 300; depth++)
        from_depth(depth, depth == 299 ? 100 : 0);
    struct stat after;
    CHECK(fstat(63, &after) == 0 && after.st_size == 4 && lseek(file, 0, SEEK_CUR) == 0);
}

static void no_descriptors_left(void)
{
    use_primary(0);
    allocate(100);
    OK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){16, 16}));
    while (dup(0) >= 0)
        continue;
}

static void deep_stack(void)
{
    use_primary(0);
    from_depth(5000, 100);
}

/* Needs a record of some megabytes. */
static void many_sites(void)
{
    use_primary(0);
    for (int depth = 0; depth < 1500; depth++)
        from_depth(depth, 0);
    allocate(100);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(small_stack),        CASE(cancellation_pending), CASE(driver_callback),
        CASE(reused_descriptors), CASE(no_descriptors_left),  CASE(deep_stack),
        CASE(many_sites),
    };
    RUN_CASE(cases, argc, argv);
    if (argc > 1)
        puts("done");
    return 0;
}
