// Memory through the CUDA runtime. Usage: runtime_memory CASE leak|clean. Prints the bytes leaked.
#include <cuda_runtime.h>

#include "../programs/client.h"

static bool leaking;
static size_t leaked;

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
        if (leaking)
            leaked += 1000;
        else
            OK(cudaFree(values));
    }
}

static void stream_ordered()
{
    for (int i = 0; i < 10; i++) {
        int *values;
        OK(cudaMallocAsync(&values, 88, nullptr));
        use(values);
        if (leaking)
            leaked += 88;
        else
            OK(cudaFreeAsync(values, nullptr));
    }
    OK(cudaDeviceSynchronize());
}

int main(int argc, char **argv)
{
    static const test_case cases[] = {CASE(plain), CASE(stream_ordered)};
    leaking = argc > 2 && strcmp(argv[2], "leak") == 0;
    RUN_CASE(cases, argc, argv);
    if (argc > 1)
        printf("%zu\n", leaked);
    return 0;
}
