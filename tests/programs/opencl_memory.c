/* Usage: opencl_memory CASE leak|clean. Prints how many bytes it leaked. */
#include <stdbool.h>

#include "opencl_client.h"

static cl_context context;
static bool leaking;
static size_t leaked;

static void release_unless_leaking(cl_mem memory, size_t bytes)
{
    if (leaking)
        leaked += bytes;
    else
        OK(clReleaseMemObject(memory));
}

static void buffer(void)
{
    CHECK(!clCreateBuffer(context, 0, 0, NULL, NULL));
    release_unless_leaking(new_buffer(context, 1000), 1000);
}

static void with_properties(void)
{
    release_unless_leaking(clCreateBufferWithProperties(context, NULL, 0, 300, NULL, NULL), 300);
}

static void retained(void)
{
    cl_mem memory = new_buffer(context, 500);
    OK(clRetainMemObject(memory));
    OK(clReleaseMemObject(memory));
    release_unless_leaking(memory, 500);
}

static void sub_buffer(void)
{
    cl_mem parent = new_buffer(context, 1 << 20);
    cl_mem part = clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                    &(cl_buffer_region){0, 128}, NULL);
    OK(clReleaseMemObject(parent));
    release_unless_leaking(part, 1 << 20);
}

static void release_companion(cl_mem memory, void *companion)
{
    release_unless_leaking(companion, 20);
}

static void released_in_callback(void)
{
    cl_mem memory = new_buffer(context, 10);
    OK(clSetMemObjectDestructorCallback(memory, release_companion, new_buffer(context, 20)));
    OK(clReleaseMemObject(memory));
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {CASE(buffer), CASE(with_properties), CASE(retained),
                                             CASE(sub_buffer), CASE(released_in_callback)};
    leaking = argc > 2 && strcmp(argv[2], "leak") == 0;
    context = argc > 1 ? new_context() : NULL;
    RUN_CASE(cases, argc, argv);
    if (context) {
        OK(clReleaseContext(context));
        printf("%zu\n", leaked);
    }
    return 0;
}
