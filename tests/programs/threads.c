/*
 * Usage: threads THREADS CALLS [COUNTS]. The threads allocate and free with immediate reuse, and
 * each leaks 3 bytes every 1,000 rounds. Prints the total. With the file COUNTS, they count each
 * leak there once it is made, for whoever kills the process.
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cuda_client.h"

static _Atomic uint64_t own_total, *total = &own_total;
static long rounds;

static __attribute__((noinline)) void leak(long depth)
{
    if (depth)
        leak(depth - 1);
    else
        allocate(3);
    __asm__ volatile("");
}

static void *work(void *unused)
{
    use_primary(0);
    for (long round = 0; round < rounds; round++) {
        OK(cuMemFree(allocate(3)));
        if (round % 1000 == 0) {
            leak(round / 1000 % 300); /* new sites keep the record growing */
            *total += 3;
        }
    }
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t threads[64];
    long count = strtol(argv[1], NULL, 10);
    rounds = strtol(argv[2], NULL, 10) / 2 / count;
    if (argc > 3)
        total = mmap(NULL, sizeof *total, PROT_WRITE, MAP_SHARED, open(argv[3], O_RDWR), 0);
    for (long i = 0; i < count; i++)
        OK(pthread_create(&threads[i], NULL, work, NULL));
    for (long i = 0; i < count; i++)
        OK(pthread_join(threads[i], NULL));
    printf("%llu\n", (unsigned long long)*total);
    return 0;
}
