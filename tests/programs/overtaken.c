/* Exits while another thread holds 64 bytes: in the middle of a step, or forgotten in an earlier.
 */
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

#include "cuda_client.h"

static sem_t ready;

static void *take_steps(void *unfreed_step)
{
    use_primary(0);
    for (volatile intptr_t step = 0; step < 10; step++) {
        CUdeviceptr block = allocate(64);
        if (step != (intptr_t)unfreed_step)
            OK(cuMemFree(block));
    }
    sem_post(&ready);
    pause();
    return NULL;
}

static void overtake(intptr_t unfreed_step)
{
    pthread_t thread;
    sem_init(&ready, 0, 0);
    OK(pthread_create(&thread, NULL, take_steps, (void *)unfreed_step));
    sem_wait(&ready);
}

static void busy_thread(void)
{
    overtake(9);
}

static void idle_thread(void)
{
    overtake(4);
}

static const struct test_case cases[] = {CASE(busy_thread), CASE(idle_thread)};

int main(int argc, char **argv)
{
    RUN_CASE(cases, argc, argv);
    return 0;
}
