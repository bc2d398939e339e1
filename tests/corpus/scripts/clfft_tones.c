/* Finds the pitch of many short tones; with --leak no transform's event is released. */
#define CL_TARGET_OPENCL_VERSION 200
#include <clFFT.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LENGTH = 64, TONES = 6000 };

static void check(int status, const char *what)
{
    if (status) {
        fprintf(stderr, "%s failed with %d\n", what, status);
        exit(1);
    }
}

static cl_event transform(clfftPlanHandle plan, cl_command_queue queue, cl_mem data)
{
    cl_event done;
    int status = clfftEnqueueTransform(plan, CLFFT_FORWARD, 1, &queue, 0, NULL, /* allocates */
                                       &done, &data, NULL, NULL);
    check(status, "the transform");
    return done;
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
    float tone[LENGTH][2];
    cl_mem data = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof tone, NULL, &status);
    check(status, "allocating the samples");

    clfftSetupData setup;
    clfftPlanHandle plan;
    clfftInitSetupData(&setup);
    check(clfftSetup(&setup), "starting clFFT");
    check(clfftCreateDefaultPlan(&plan, context, CLFFT_1D, (size_t[]){LENGTH}), "planning");

    int found = 0;
    for (int number = 0; number < TONES; number++) {
        int pitch = number % LENGTH;
        for (int i = 0; i < LENGTH; i++) {
            tone[i][0] = (float)cos(2 * M_PI * pitch * i / LENGTH);
            tone[i][1] = (float)sin(2 * M_PI * pitch * i / LENGTH);
        }
        check(clEnqueueWriteBuffer(queue, data, CL_TRUE, 0, sizeof tone, tone, 0, NULL, NULL),
              "writing the tone");
        cl_event done = transform(plan, queue, data);
        check(clEnqueueReadBuffer(queue, data, CL_TRUE, 0, sizeof tone, tone, 1, &done, NULL),
              "reading the spectrum");
        if (!leak) /* the mistake */
            clReleaseEvent(done);
        found += tone[pitch][0] > LENGTH / 2.0;
    }
    printf("%d of %d pitches found\n", found, TONES);

    clfftDestroyPlan(&plan);
    clfftTeardown();
    clReleaseMemObject(data);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return 0;
}
