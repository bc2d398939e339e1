/* Handles, their holders, and misuse, on a real OpenCL driver. */
#include "opencl_client.h"

#include <CL/cl_icd.h>

static cl_context context;

static cl_program new_program(void)
{
    const char *source = "kernel void first() {} kernel void second() {}";
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    return program;
}

static void kernels(void)
{
    cl_kernel both[2];
    cl_program program = new_program();
    OK(clCreateKernelsInProgram(program, 2, both, NULL));
    CHECK(clCloneKernel(both[0], NULL));
    OK(clReleaseKernel(both[0]));
    OK(clReleaseKernel(both[1]));
    OK(clReleaseProgram(program));
}

static void events(void)
{
    cl_event event;
    char bytes[4];
    cl_command_queue queue = new_queue(context);
    cl_mem buffer = new_buffer(context, 4);
    OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, bytes, 0, NULL, NULL));
    OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, bytes, 0, NULL, &event));
    OK(clReleaseEvent(event));
    void *mapped =
        clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ, 0, 4, 0, NULL, &event, NULL);
    OK(clEnqueueUnmapMemObject(queue, buffer, mapped, 0, NULL, &event));
    const size_t origin[3] = {0}, region[3] = {4, 1, 1};
    OK(clEnqueueReadBufferRect(queue, buffer, CL_TRUE, origin, origin, region, 0, 0, 0, 0, bytes, 0,
                               NULL, &event));
    CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 999, bytes, 0, NULL, &event) !=
          CL_SUCCESS);
    OK(clReleaseMemObject(buffer));
    OK(clReleaseCommandQueue(queue));
}

static void others(void)
{
    new_queue(context);
    CHECK(clCreateSampler(context, CL_FALSE, CL_ADDRESS_NONE, CL_FILTER_NEAREST, NULL));
    CHECK(clCreateUserEvent(context, NULL));
}

static void double_release(void)
{
    cl_mem buffer = new_buffer(context, 64);
    OK(clReleaseMemObject(buffer)); /* the first release */
    clReleaseMemObject(buffer);     /* the second release */
}

static void released_too_often_while_held(void)
{
    cl_mem parent = new_buffer(context, 4096);
    CHECK(clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){0, 128},
                            NULL));
    OK(clReleaseMemObject(parent));
    clReleaseMemObject(parent);
}

static void interior_svm(void)
{
    char *memory = clSVMAlloc(context, CL_MEM_READ_WRITE, 4096, 0);
    clSVMFree(context, memory + 256);
}

static void null_release(void)
{
    CHECK(clReleaseMemObject(NULL) != CL_SUCCESS);
    clSVMFree(context, NULL);
}

/* Through the driver's dispatch table, which no hook sees. */
static void untracked(void)
{
    OK(clReleaseMemObject(new_buffer(context, 64)));
    for (int i = 0; i < 20; i++)
        OK(clReleaseMemObject(
            (*(cl_icd_dispatch **)context)->clCreateBuffer(context, 0, 64, NULL, NULL)));
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(kernels),
        CASE(events),
        CASE(others),
        CASE(double_release),
        CASE(released_too_often_while_held),
        CASE(interior_svm),
        CASE(null_release),
        CASE(untracked),
    };
    context = new_opencl_context();
    RUN_CASE(cases, argc, argv);
    return clReleaseContext(context);
}
