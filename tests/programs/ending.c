/* Usage: ending HOW [STATUS]. Allocates 100 bytes, says so, and ends that way without freeing. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cuda_client.h"

static void on_signal(int number)
{
    if (write(STDOUT_FILENO, "own handler\n", 12) < 0)
        _exit(1);
}

static void check_undisturbed(int first_free)
{
    sigset_t pending;
    sigpending(&pending);
    CHECK(!sigismember(&pending, SIGCHLD));
    CHECK(wait(NULL) < 0 && errno == ECHILD);
    CHECK(dup(0) == first_free);
}

int main(int argc, char **argv)
{
    const char *how = argv[1];
    int status = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0, first_free = dup(0);
    close(first_free);
    sigset_t children;
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    sigprocmask(SIG_BLOCK, &children, NULL);
    if (strstr(how, "reaper"))
        prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (strstr(how, "handler"))
        signal(SIGUSR2, on_signal);
    if (strstr(how, "wander"))
        CHECK(chdir("/") == 0 && clearenv() == 0);

    errno = EDOM;
    use_primary(0);
    CUdeviceptr pointer = allocate(100);
    CHECK(errno == EDOM);
    check_undisturbed(first_free);
    printf("%d\n", getpid());

    if (strstr(how, "ask"))
        raise(SIGUSR2);
    if (strstr(how, "wait"))
        CHECK(fflush(stdout) == 0 && getchar() != EOF);
    if (strstr(how, "free"))
        OK(cuMemFree(pointer));
    if (strstr(how, "close"))
        for (int descriptor = 0; descriptor < 100; descriptor++)
            close(descriptor);
    if (strstr(how, "fork") && fork() == 0)
        exit(!allocate(5));
    if (strstr(how, "fork"))
        CHECK(wait(NULL) > 0);
    if (strstr(how, "_exit"))
        _exit(status);
    if (strstr(how, "quick"))
        quick_exit(status);
    if (strstr(how, "kill"))
        raise(SIGKILL);
    return status;
}
