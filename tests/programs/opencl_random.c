/*
 * Usage: opencl_random SEED THREADS STEPS. Makes random calls on objects that threads pass to each
 * other, and prints the bytes and contexts whose destructor callbacks the driver has not run.
 */
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>

#include "opencl_client.h"

enum { SLOTS = 128 };

static _Atomic(cl_mem) slots[SLOTS];
static atomic_size_t bytes_alive, contexts_alive;
static int steps;

static void memory_gone(cl_mem memory, void *bytes)
{
    bytes_alive -= (size_t)bytes;
}

static void context_gone(cl_context context, void *data)
{
    contexts_alive--;
}

static cl_mem watched(cl_mem memory, size_t bytes)
{
    if (memory) {
        bytes_alive += bytes;
        OK(clSetMemObjectDestructorCallback(memory, memory_gone, (void *)bytes));
    }
    return memory;
}

static void store(unsigned *seed, cl_mem memory)
{
    cl_mem old = atomic_exchange(&slots[rand_r(seed) % SLOTS], memory);
    if (old && rand_r(seed) % 400)
        OK(clReleaseMemObject(old));
}

/* Some sizes are 0 and some parents are not buffers, so some of these calls fail. */
static cl_mem create(unsigned *seed, cl_context context, cl_mem other)
{
    const cl_image_format format = {CL_RGBA, CL_UNORM_INT8};
    size_t width = rand_r(seed) % 30, height = 1 + rand_r(seed) % 9;
    cl_mem_object_type type = 0;
    if (other)
        OK(clGetMemObjectInfo(other, CL_MEM_TYPE, sizeof type, &type, NULL));
    switch (rand_r(seed) % 4) {
    case 0:
        return watched(clCreateBuffer(context, 0, width * 100, NULL, NULL), width * 100);
    case 1:
        return watched(clCreateImage2D(context, 0, &format, width + 1, height, 0, NULL, NULL),
                       (width + 1) * height * 4);
    case 2:
        return type == CL_MEM_OBJECT_BUFFER
                   ? clCreateSubBuffer(other, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                       &(cl_buffer_region){0, width * 10}, NULL)
                   : NULL;
    default:
        return other && clRetainMemObject(other) == CL_SUCCESS ? other : NULL;
    }
}

static void *work(void *first_seed)
{
    unsigned seed = (unsigned)(uintptr_t)first_seed;
    cl_context context = NULL;
    for (int step = 0; step < steps; step++) {
        if (step % 200 == 0) {
            CHECK(!context || clReleaseContext(context) == CL_SUCCESS);
            context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
            contexts_alive++;
            OK(clSetContextDestructorCallback(context, context_gone, NULL));
        }
        cl_mem other = atomic_exchange(&slots[rand_r(&seed) % SLOTS], NULL);
        store(&seed, create(&seed, context, other));
        store(&seed, other);
    }
    OK(clReleaseContext(context));
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t threads[16];
    uintptr_t seed = strtoul(argv[1], NULL, 10) * 100, count = strtoul(argv[2], NULL, 10);
    steps = (int)strtol(argv[3], NULL, 10);
    cl_context first = new_opencl_context();
    for (uintptr_t i = 0; i < count; i++)
        OK(pthread_create(&threads[i], NULL, work, (void *)(seed + i)));
    for (uintptr_t i = 0; i < count; i++)
        OK(pthread_join(threads[i], NULL));
    OK(clReleaseContext(first));
    printf("%zu %zu\n", (size_t)bytes_alive, (size_t)contexts_alive);
    return 0;
}
