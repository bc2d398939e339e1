/*
 * Usage: ending STEP[,STEP...] [STATUS]. Allocates 100 bytes, checks that gpuleak went unnoticed,
 * prints its pid, takes the steps in order, and returns STATUS. A step that starts with + comes
 * before the first GPU call.
 */
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cuda_client.h"

static CUdeviceptr pointer;
static int status;

static void on_signal(int number)
{
    if (write(STDOUT_FILENO, "own handler\n", 12) < 0)
        _exit(1);
}

static void in_child(void)
{
    if (fork() == 0)
        exit(!allocate(5));
    CHECK(wait(NULL) > 0);
}

static void end(const char *step)
{
    char *const words[] = {(char *)"true", NULL};
    fflush(stdout);
    if (!strcmp(step, "exit"))
        exit(status);
    if (!strcmp(step, "_exit"))
        _exit(status);
    if (!strcmp(step, "_Exit"))
        _Exit(status);
    if (!strcmp(step, "quick_exit"))
        quick_exit(status);
    if (!strcmp(step, "execv"))
        execv("/bin/true", words);
    if (!strcmp(step, "execlp"))
        execlp("sh", "sh", "-c", "exit $0", "0", NULL);
    if (!strcmp(step, "execle"))
        execle("/bin/sh", "sh", "-c", "exit $X", NULL, (const char *[]){"X=0", NULL});
    if (!strcmp(step, "abort"))
        abort();
    if (!strcmp(step, "crash"))
        *(volatile int *)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
    raise((int)strtol(step, NULL, 10));
    CHECK(!"the step ends the process");
}

static void take(const char *step)
{
    if (!strcmp(step, "reaper"))
        prctl(PR_SET_CHILD_SUBREAPER, 1);
    else if (!strcmp(step, "handler"))
        signal(SIGUSR2, on_signal);
    else if (!strcmp(step, "wander"))
        CHECK(chdir("/") == 0 && clearenv() == 0);
    else if (!strcmp(step, "ask"))
        raise(SIGUSR2);
    else if (!strcmp(step, "wait"))
        CHECK(fflush(stdout) == 0 && getchar() != EOF);
    else if (!strcmp(step, "free"))
        OK(cuMemFree(pointer));
    else if (!strcmp(step, "close"))
        for (int descriptor = 0; descriptor < 100; descriptor++)
            close(descriptor);
    else if (!strcmp(step, "fork"))
        in_child();
    else if (!strcmp(step, "fail_to_exec"))
        CHECK(execl("/no/such/file", "none", NULL) < 0 && errno == ENOENT);
    else if (strcmp(step, "return") != 0)
        end(step);
}

static void take_steps(const char *steps, bool early)
{
    char *rest = strdup(steps), *copy = rest;
    for (const char *step; (step = strsep(&rest, ","));)
        if ((step[0] == '+') == early)
            take(step + early);
    free(copy);
}

int main(int argc, char **argv)
{
    status = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    take_steps(argv[1], true);

    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    int first_free = dup(0);
    close(first_free);
    CHECK(!dlopen("libmissing.so", RTLD_NOW));
    errno = EDOM;

    use_primary(0);
    pointer = allocate(100);

    CHECK(errno == EDOM);
    const char *message = dlerror();
    CHECK(message && !strncmp(message, "libmissing.so: cannot open", 26) && !dlerror());
    /* qemu-user cannot make a child without that signal. */
    CHECK(getenv("QEMU_LD_PREFIX") ||
          (sigpending(&signals) == 0 && !sigismember(&signals, SIGCHLD)));
    CHECK(wait(NULL) < 0 && errno == ECHILD);
    CHECK(dup(0) == first_free);
    printf("%d\n", getpid());

    take_steps(argv[1], false);
    return status;
}
