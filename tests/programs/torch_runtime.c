/* The few calls of the CUDA runtime that PyTorch makes to allocate, on the driver's public API. */
#include "cuda_client.h"

#define ANSWERS(name, type, value) \
    int name(type *answer)         \
    {                              \
        *answer = value;           \
        return 0;                  \
    }
#define DOES_NOTHING(name) \
    int name(void)         \
    {                      \
        return 0;          \
    }

ANSWERS(cudaGetDeviceCount, int, 1)
ANSWERS(cudaGetDevice, int, 0)
ANSWERS(cudaDriverGetVersion, int, CUDA_VERSION)
DOES_NOTHING(cudaSetDevice)
DOES_NOTHING(cudaGetLastError)
DOES_NOTHING(cudaDeviceSynchronize)
DOES_NOTHING(cudaStreamSynchronize)
DOES_NOTHING(cudaThreadExchangeStreamCaptureMode)
DOES_NOTHING(cudaMemPoolSetAttribute)

static void start(void)
{
    static CUcontext context;
    if (!context)
        context = use_primary(0);
}

int cudaGetDeviceProperties(char *properties, int device)
{
    enum { NAME_SIZE = 256, TOTAL_MEMORY_OFFSET = 288, SIZE = 700 };
    memset(properties, 0, SIZE);
    start();
    cuDeviceGetName(properties, NAME_SIZE, device);
    return cuDeviceTotalMem((size_t *)(properties + TOTAL_MEMORY_OFFSET), device);
}

int cudaDeviceGetStreamPriorityRange(int *least, int *greatest)
{
    return *least = *greatest = 0;
}

int cudaGetDriverEntryPointByVersion(const char *name, void **function, unsigned version,
                                     cuuint64_t flags, void *status)
{
    start();
    return cuGetProcAddress(name, function, (int)version, flags, status);
}

#define FORWARDS(name, to, parameters, ...) \
    int name parameters                     \
    {                                       \
        start();                            \
        return to(__VA_ARGS__);             \
    }

FORWARDS(cudaMalloc, cuMemAlloc, (CUdeviceptr * block, size_t size), block, size)
FORWARDS(cudaFree, cuMemFree, (CUdeviceptr block), block)
FORWARDS(cudaMallocAsync, cuMemAllocAsync, (CUdeviceptr * block, size_t size, CUstream stream),
         block, size, stream)
FORWARDS(cudaFreeAsync, cuMemFreeAsync, (CUdeviceptr block, CUstream stream), block, stream)
FORWARDS(cudaHostAlloc, cuMemHostAlloc, (void **block, size_t size, unsigned flags), block, size,
         flags)
FORWARDS(cudaMemGetInfo, cuMemGetInfo, (size_t * available, size_t *total), available, total)
FORWARDS(cudaStreamIsCapturing, cuStreamIsCapturing, (CUstream stream, void *status), stream,
         status)
FORWARDS(cudaDeviceGetDefaultMemPool, cuDeviceGetDefaultMemPool, (CUmemoryPool * pool, int device),
         pool, device)
FORWARDS(cudaStreamGetCaptureInfo, cuStreamIsCapturing, (CUstream stream, void *status), stream,
         status)
FORWARDS(cudaMemPoolGetAttribute, cuMemPoolGetAttribute,
         (CUmemoryPool pool, int attribute, void *value), pool, attribute, value)
FORWARDS(cudaStreamCreateWithPriority, cuStreamCreate, (CUstream * stream, unsigned flags), stream,
         flags)

/* c10::cuda::get_fabric_access, which would ask NVML. */
DOES_NOTHING(_ZN3c104cuda17get_fabric_accessEa)
