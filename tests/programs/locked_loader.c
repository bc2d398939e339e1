/* Forks while another thread is inside dl_iterate_phdr, whose lock the child then never gets. */
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client.h"

static pthread_barrier_t barrier;

static int linger(struct dl_phdr_info *info, size_t size, void *data)
{
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    return 1;
}

static void *iterate(void *unused)
{
    dl_iterate_phdr(linger, NULL);
    return NULL;
}

int main(void)
{
    pthread_t thread;
    int status;
    pthread_barrier_init(&barrier, NULL, 2);
    OK(pthread_create(&thread, NULL, iterate, NULL));
    pthread_barrier_wait(&barrier);
    if (fork() == 0) {
        alarm(20);
        return dlerror() || !dlsym(RTLD_DEFAULT, "puts");
    }
    pthread_barrier_wait(&barrier);
    CHECK(wait(&status) > 0 && status == 0);
    return pthread_join(thread, NULL);
}
