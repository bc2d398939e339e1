/* Leaks from random stacks of awkward frames, and prints for each what glibc's unwinder saw. */
#include <alloca.h>
#include <execinfo.h>
#include <link.h>
#include <signal.h>
#include <ucontext.h>

#include "cuda_client.h"

#define FRAME __attribute__((noinline)) static void
#define KEEP(memory) __asm__ volatile("" : : "r"(memory) : "memory")

extern const char __ehdr_start[], etext[];
static size_t size;
static unsigned path;

FRAME step(void);

FRAME leak(void)
{
    void *addresses[128];
    int count = backtrace(addresses, 128);
    printf("%zu", ++size);
    /* The first of the program's own is this call, which the allocation's stack does not have. */
    for (int i = 0, own = 0; i < count; i++)
        if ((char *)addresses[i] > __ehdr_start && (char *)addresses[i] < etext && own++)
            printf(" %td", (char *)addresses[i] - 1 - __ehdr_start);
    putchar('\n');
    allocate(size);
}

FRAME plain(void)
{
    step();
    KEEP(0);
}

/* A long run of fixed frames, which others of another length begin like. */
FRAME recursing(long depth)
{
    if (depth)
        recursing(depth - 1);
    else
        step();
    KEEP(0);
}

FRAME deep(void)
{
    char large[5000];
    KEEP(large);
    recursing(random() % 3 * 3);
    KEEP(large);
}

FRAME with_alloca(void)
{
    void *memory = alloca(16 + (size_t)(random() % 4) * 48);
    KEEP(memory);
    step();
    KEEP(memory);
}

FRAME realigned(void)
{
    _Alignas(128) char aligned[128];
    char variable[1 + random() % 200];
    KEEP(variable);
    step();
    KEEP(aligned);
}

static void on_signal(int number)
{
    step();
    KEEP(0);
}

FRAME through_signal(void)
{
    raise(SIGUSR1);
    KEEP(0);
}

FRAME in_coroutine(void)
{
    enum { STACK = 1 << 18 };
    ucontext_t here, there;
    getcontext(&there);
    there.uc_stack = (stack_t){.ss_sp = malloc(STACK), .ss_size = STACK};
    there.uc_link = &here;
    makecontext(&there, plain, 0);
    swapcontext(&here, &there);
    free(there.uc_stack.ss_sp);
}

FRAME step(void)
{
    static void (*const frames[])(void) = {leak,           plain,        with_alloca, realigned,
                                           through_signal, in_coroutine, with_alloca, deep};
    unsigned choice = path % 8;
    path /= 8;
    frames[choice]();
    KEEP(0);
}

int main(int argc, char **argv)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_NODEFER}, NULL);
    srandom((unsigned)strtol(argv[1], NULL, 10));
    use_primary(0);
    for (int i = 0; i < 6000; i++) {
        path = (unsigned)random() % 4096;
        step();
    }
    return 0;
}
