// Handles of the maths libraries: one for each of ten steps, or one for the whole run.
#include <cublas_v2.h>
#include <cufft.h>
#ifdef WITH_CUDNN
#include <cudnn.h>
#endif

#include "../programs/client.h"

enum { STEPS = 10, SIDE = 64 };

static void use_cublas(int handles)
{
    const float one = 1, zero = 0;
    float *matrices;
    OK(cudaMalloc(&matrices, 2 * SIDE * SIDE * sizeof *matrices));
    while (handles--) {
        cublasHandle_t handle;
        OK(cublasCreate(&handle));
        OK(cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, SIDE, SIDE, SIDE, &one, matrices, SIDE,
                       matrices, SIDE, &zero, matrices + SIDE * SIDE, SIDE));
        if (frees(0))
            OK(cublasDestroy(handle));
    }
    OK(cudaFree(matrices));
}

static void cublas()
{
    use_cublas(STEPS);
}

static void one_cublas()
{
    use_cublas(1);
}

static void cufft()
{
    for (int i = 0; i < STEPS; i++) {
        cufftHandle plan;
        OK(cufftPlan1d(&plan, 100003, CUFFT_C2C, 1)); // a prime, which needs a work area
        if (frees(0))
            OK(cufftDestroy(plan));
    }
}

#ifdef WITH_CUDNN
static void cudnn()
{
    for (int i = 0; i < STEPS; i++) {
        cudnnHandle_t handle;
        OK(cudnnCreate(&handle));
        if (frees(0))
            OK(cudnnDestroy(handle));
    }
}
#endif

int main(int argc, char **argv)
{
    static const test_case cases[] = {
        CASE(cublas),
        CASE(one_cublas),
        CASE(cufft),
#ifdef WITH_CUDNN
        CASE(cudnn),
#endif
    };
    return RUN_PLANTER(cases, argc, argv);
}
