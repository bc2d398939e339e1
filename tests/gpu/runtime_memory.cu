// A planter of memory through the CUDA runtime.
#include <cuda_runtime.h>
#include <sys/wait.h>
#include <unistd.h>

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

static void from_a_pool()
{
    cudaMemPoolProps properties = {};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    cudaMemPool_t pool;
    int *values;
    OK(cudaMemPoolCreate(&pool, &properties));
    OK(cudaMallocFromPoolAsync(&values, 4096, pool, nullptr));
    use(values);
    if (frees(4096))
        OK(cudaFreeAsync(values, nullptr));
    OK(cudaDeviceSynchronize());
    OK(cudaMemPoolDestroy(pool));
}

static void pitched()
{
    int *values;
    size_t pitch;
    OK(cudaMallocPitch(&values, &pitch, 100, 10));
    if (frees(pitch * 10))
        OK(cudaFree(values));
}

static void managed()
{
    int *values;
    OK(cudaMallocManaged(&values, 4096));
    use(values);
    if (frees(4096))
        OK(cudaFree(values));
}

static void pinned()
{
    void *block;
    OK(cudaMallocHost(&block, 5000));
    if (frees(5000))
        OK(cudaFreeHost(block));
}

static void array()
{
    cudaChannelFormatDesc format = cudaCreateChannelDesc<float2>();
    cudaArray_t array;
    OK(cudaMallocArray(&array, &format, 64, 32));
    if (frees(64 * 32 * sizeof(float2)))
        OK(cudaFreeArray(array));
}

static void graph()
{
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    int *values;
    OK(cudaStreamCreate(&stream));
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    OK(cudaMallocAsync(&values, 4096, stream));
    fill<<<1, 22, 0, stream>>>(values);
    OK(cudaStreamEndCapture(stream, &graph));
    OK(cudaGraphInstantiate(&executable, graph));
    OK(cudaGraphLaunch(executable, stream));
    if (frees(4096))
        OK(cudaFreeAsync(values, stream));
    OK(cudaStreamSynchronize(stream));
    OK(cudaGraphExecDestroy(executable));
    OK(cudaGraphDestroy(graph));
    OK(cudaStreamDestroy(stream));
}

// The child is forked before CUDA starts. It leaves its mapping open, which is no bytes of its own.
static void shared_with_a_child()
{
    cudaIpcMemHandle_t handle;
    int ends[2], *values, status;
    OK(pipe(ends));
    if (fork() == 0) {
        close(ends[1]);
        setenv("GPULEAK_JSON", "/dev/null",
               1); // under the bare preload, the report is the parent's
        CHECK(read(ends[0], &handle, sizeof handle) == sizeof handle);
        OK(cudaIpcOpenMemHandle((void **)&values, handle, cudaIpcMemLazyEnablePeerAccess));
        use(values);
        exit(0);
    }
    OK(cudaMalloc(&values, 2 << 20));
    OK(cudaIpcGetMemHandle(&handle, values));
    CHECK(write(ends[1], &handle, sizeof handle) == sizeof handle);
    CHECK(wait(&status) > 0 && status == 0);
    if (frees(2 << 20))
        OK(cudaFree(values));
}

static void device_reset()
{
    int *values;
    OK(cudaMalloc(&values, 1000));
    if (frees(1000))
        OK(cudaFree(values));
    OK(cudaDeviceReset());
    plain();
}

// Made before the runtime starts, so it is destroyed after the runtime has begun to shut down.
static struct early_owner {
    int *values;
    ~early_owner()
    {
        if (values)
            cudaFree(values);
    }
} early;

static void static_destructors()
{
    int *values;
    OK(cudaMalloc(&values, 1000));
    if (frees(1000))
        early.values = values;
    static early_owner late;
    OK(cudaMalloc(&late.values, 24));
}

int main(int argc, char **argv)
{
    static const test_case cases[] = {CASE(plain),
                                      CASE(stream_ordered),
                                      CASE(from_a_pool),
                                      CASE(pitched),
                                      CASE(managed),
                                      CASE(pinned),
                                      CASE(array),
                                      CASE(graph),
                                      CASE(shared_with_a_child),
                                      CASE(device_reset),
                                      CASE(static_destructors)};
    return RUN_PLANTER(cases, argc, argv);
}
