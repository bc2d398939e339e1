/* Ways of making processes, from one that holds 100 bytes and frees them at its end. */
#include <dlfcn.h>
#include <pthread.h>
#include <spawn.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cuda_client.h"

static atomic_bool stopping;

static void expect_success(pid_t child)
{
    int status;
    CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

/* Each depth is a new stack, which keeps the recorder's slow path busy. */
static __attribute__((noinline)) void churn(unsigned depth)
{
    if (depth)
        churn(depth - 1);
    else
        OK(cuMemFree(allocate(8)));
    __asm__ volatile("");
}

static void *keep_busy(void *unused)
{
    use_primary(0);
    for (unsigned round = 0; !stopping; round++) {
        churn(round % 500);
        CHECK(dlsym(RTLD_DEFAULT, "cuMemAlloc_v2"));
    }
    return NULL;
}

static void fork_beside_threads(void)
{
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        OK(pthread_create(&threads[i], NULL, keep_busy, NULL));
    for (int i = 0; i < 40; i++) {
        pid_t child = fork();
        if (child == 0) {
            alarm(60);
            CHECK(dlsym(RTLD_DEFAULT, "cuMemFree_v2"));
            churn(3);
            _exit(0);
        }
        expect_success(child);
    }
    stopping = true;
    for (int i = 0; i < 2; i++)
        OK(pthread_join(threads[i], NULL));
}

static void vfork_and_spawn(void)
{
    char *const words[] = {(char *)"true", NULL};
    pid_t child = vfork(); /* NOLINT: it is the subject */
    if (child == 0)
        _exit(0);
    expect_success(child);
    child = vfork(); /* NOLINT */
    if (child == 0) {
        execv("/bin/true", words);
        _exit(1);
    }
    expect_success(child);
    OK(posix_spawnp(&child, "true", NULL, NULL, words, environ));
    expect_success(child);
}

/* The daemon leaks 5 bytes after its parent has gone, and stays while the file `stay` exists. */
static void daemon_child(void)
{
    pid_t child = fork();
    if (child == 0) {
        OK(daemon(true, false));
        usleep(300000);
        allocate(5);
        for (int i = 0; i < 3000 && access("stay", F_OK) == 0; i++)
            usleep(10000);
        exit(0);
    }
    expect_success(child);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {CASE(fork_beside_threads), CASE(vfork_and_spawn),
                                             CASE(daemon_child)};
    use_primary(0);
    CUdeviceptr pointer = allocate(100);
    RUN_CASE(cases, argc, argv);
    return cuMemFree(pointer);
}
