/* Finds the longest of many vectors; with --leak the short ones' buffers are never released. */
#define CL_TARGET_OPENCL_VERSION 200
#include <clblast_c.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LENGTH = 1 << 16, VECTORS = 40 };

static void check(int status, const char *what)
{
    if (status) {
        fprintf(stderr, "%s failed with %d\n", what, status);
        exit(1);
    }
}

int main(int argc, char **argv)
{
    bool leak = argc > 1 && !strcmp(argv[1], "--leak");
    cl_platform_id platform;
    cl_device_id device;
    cl_int status;
    check(clGetPlatformIDs(1, &platform, NULL), "finding a platform");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "finding a device");
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "making a context");
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
    check(status, "making a queue");
    cl_mem result = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof(float), NULL, &status);
    check(status, "allocating the result");

    static float host[LENGTH];
    cl_mem_flags flags = CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR;
    cl_mem best = NULL;
    float longest = 0;
    for (int round = 0; round < VECTORS; round++) {
        for (int i = 0; i < LENGTH; i++)
            host[i] = (float)((i + round * 7) % 10 + round % 13) / 10;
        cl_mem vector = clCreateBuffer(context, flags, sizeof host, host, &status); /* allocates */
        check(status, "allocating a vector");
        float norm;
        check(CLBlastSnrm2(LENGTH, result, 0, vector, 0, 1, &queue, NULL), "the norm");
        check(clEnqueueReadBuffer(queue, result, CL_TRUE, 0, sizeof norm, &norm, 0, NULL, NULL),
              "reading the norm");
        if (norm > longest) {
            if (best)
                clReleaseMemObject(best);
            best = vector;
            longest = norm;
        } else if (!leak) { /* the mistake */
            clReleaseMemObject(vector);
        }
    }
    printf("the longest has norm %.3f\n", longest);

    clReleaseMemObject(best);
    clReleaseMemObject(result);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return 0;
}
