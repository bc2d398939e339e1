// A planter of memory through the CUDA runtime.
#include <cuda_runtime.h>

#include "../programs/client.h"

static __global__ void fill(int *values)
{
    values[threadIdx.x] = (int)threadIdx.x;
}

static void use(int *values)
{
    int last = 0;
    fill<<<1, 22>>>(values);
    OK(cudaMemcpy(&last, values + 21, sizeof last, cudaMemcpyDeviceToHost));
    CHECK(last == 21);
}

static void plain()
{
    for (int i = 0; i < 10; i++) {
        int *values;
        OK(cudaMalloc(&values, 1000));
        use(values);
        if (frees(1000))
            OK(cudaFree(values));
    }
}

static void stream_ordered()
{
    for (int i = 0; i < 10; i++) {
        int *values;
        OK(cudaMallocAsync(&values, 88, nullptr));
        use(values);
        if (frees(88))
            OK(cudaFreeAsync(values, nullptr));
    }
    OK(cudaDeviceSynchronize());
}

int main(int argc, char **argv)
{
    static const test_case cases[] = {CASE(plain), CASE(stream_ordered)};
    return RUN_PLANTER(cases, argc, argv);
}
