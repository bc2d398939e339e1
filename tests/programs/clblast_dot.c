/* A dot product through CLBlast, which keeps caches until its own destructors run. */
#include "opencl_client.h"

#include <clblast_c.h>

int main(void)
{
    enum { COUNT = 256 };
    float values[COUNT], dot = 0;
    for (int i = 0; i < COUNT; i++)
        values[i] = (float)i;
    cl_context context = new_opencl_context();
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    cl_mem in = new_buffer(context, sizeof values), out = new_buffer(context, sizeof dot);
    OK(clEnqueueWriteBuffer(queue, in, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));
    OK(CLBlastSdot(COUNT, out, 0, in, 0, 1, in, 0, 1, &queue, NULL));
    OK(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof dot, &dot, 0, NULL, NULL));
    printf("%.0f\n", dot);
    OK(clReleaseMemObject(in));
    OK(clReleaseMemObject(out));
    OK(clReleaseCommandQueue(queue));
    OK(clReleaseContext(context));
    return 0;
}
