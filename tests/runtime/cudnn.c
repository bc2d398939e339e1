/* cuDNN's handles, and its older API for convolutions and batch norms. None needs a workspace. */
#include <library_types.h>

#include "library.h"

/* PyTorch accepts any later minor version than the one it was built with. */
enum { MAJOR = 9, MINOR = 99, HANDLE_BYTES = 64 << 10 };

/* cudnnConvolutionFwdAlgoPerf_t, and its two backward twins */
struct choice {
    int algorithm, status;
    float milliseconds;
    size_t workspace_bytes;
    int determinism, math, reserved[3];
};

int cudnnCreate(void **handle)
{
    return handle_create(handle, HANDLE_BYTES);
}

int cudnnDestroy(void *handle)
{
    return handle_destroy(handle);
}

size_t cudnnGetVersion(void)
{
    return MAJOR * 10000 + MINOR * 100;
}

size_t cudnnGetCudartVersion(void)
{
    return CUDART_VERSION;
}

int cudnnGetProperty(libraryPropertyType property, int *value)
{
    *value = property == MAJOR_VERSION ? MAJOR : property == MINOR_VERSION ? MINOR : 0;
    return 0;
}

const char *cudnnGetErrorString(int status)
{
    return "cuDNN error";
}

static int choose(int *count, struct choice *choices)
{
    *choices = (struct choice){.algorithm = 1, .determinism = 1};
    *count = 1;
    return 0;
}

static int no_workspace(size_t *bytes)
{
    *bytes = 0;
    return 0;
}

#define CONVOLUTION(pass)                                                                         \
    int cudnnGetConvolution##pass##Algorithm_v7(void *handle, void *a, void *b, void *operation,  \
                                                void *c, int wanted, int *count,                  \
                                                struct choice *choices)                           \
    {                                                                                             \
        return choose(count, choices);                                                            \
    }                                                                                             \
    int cudnnFindConvolution##pass##AlgorithmEx(                                                  \
        void *handle, void *a, void *a_data, void *b, void *b_data, void *operation, void *c,     \
        void *c_data, int wanted, int *count, struct choice *choices)                             \
    {                                                                                             \
        return choose(count, choices);                                                            \
    }                                                                                             \
    int cudnnGetConvolution##pass##WorkspaceSize(void *handle, void *a, void *b, void *operation, \
                                                 void *c, int algorithm, size_t *bytes)           \
    {                                                                                             \
        return no_workspace(bytes);                                                               \
    }

CONVOLUTION(Forward)
CONVOLUTION(BackwardData)
CONVOLUTION(BackwardFilter)

int cudnnGetBatchNormalizationForwardTrainingExWorkspaceSize(void *handle, int mode, int operations,
                                                             void *x, void *z, void *y, void *scale,
                                                             void *activation, size_t *bytes)
{
    return no_workspace(bytes);
}

int cudnnGetBatchNormalizationBackwardExWorkspaceSize(void *handle, int mode, int operations,
                                                      void *x, void *y, void *dy, void *dz,
                                                      void *dx, void *scale, void *activation,
                                                      size_t *bytes)
{
    return no_workspace(bytes);
}

int cudnnGetBatchNormalizationTrainingExReserveSpaceSize(void *handle, int mode, int operations,
                                                         void *activation, void *x, size_t *bytes)
{
    return no_workspace(bytes);
}
