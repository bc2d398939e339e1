/* The runtime's start and end, each thread's context, and its last error. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "runtime.h"

/* In 13.0, cuCtxGetDevice and cuCtxSynchronize gained a parameter that cuda.h does not show. */
enum { API_VERSION = 12090, MAX_DEVICES = 16 };

static __typeof__(cuGetProcAddress) *look_up;
static _Atomic cudaError_t state;
static _Atomic CUcontext primaries[MAX_DEVICES];
static _Thread_local cudaError_t last_error;

void *driver_function(const char *name, void *_Atomic *cache)
{
    void *function = *cache;
    if (!function) {
        look_up(name, &function, API_VERSION, CU_GET_PROC_ADDRESS_LEGACY_STREAM, NULL);
        *cache = function;
    }
    return function;
}

static void unload(void)
{
    state = cudaErrorCudartUnloading;
}

static void load(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    look_up = driver ? dlsym(driver, "cuGetProcAddress_v2") : NULL;
    state = look_up ? (cudaError_t)DRIVER(cuInit)(0) : cudaErrorInsufficientDriver;
    atexit(unload);
}

cudaError_t runtime_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return state;
}

cudaError_t runtime_note(int result)
{
    if (result && result != cudaErrorNotReady)
        last_error = (cudaError_t)result;
    return (cudaError_t)result;
}

cudaError_t runtime_bind(void)
{
    CUcontext context = NULL;
    cudaError_t error = ASK(cuCtxGetCurrent, &context);
    return error || context ? error : cudaSetDevice(0);
}

cudaError_t cudaSetDevice(int device)
{
    if (device < 0 || device >= MAX_DEVICES)
        return runtime_note(cudaErrorInvalidDevice);
    if (!primaries[device]) {
        CUcontext context = NULL;
        cudaError_t error = ASK(cuDevicePrimaryCtxRetain, &context, device);
        if (error)
            return error;
        /* The runtime holds one reference, however many threads come first. */
        if (atomic_exchange(&primaries[device], context))
            ASK(cuDevicePrimaryCtxRelease, device);
    }
    return ASK(cuCtxSetCurrent, primaries[device]);
}

cudaError_t cudaGetDevice(int *device)
{
    CUcontext context = NULL;
    cudaError_t error = ASK(cuCtxGetCurrent, &context);
    *device = 0;
    return context ? ASK(cuCtxGetDevice, device) : error;
}

cudaError_t cudaDeviceReset(void)
{
    int device;
    cudaError_t error = cudaGetDevice(&device);
    return error ? error : ASK(cuDevicePrimaryCtxReset, device);
}

cudaError_t cudaGetDriverEntryPointByVersion(const char *name, void **function, unsigned version,
                                             unsigned long long flags,
                                             enum cudaDriverEntryPointQueryResult *status)
{
    return FORWARD_AFTER(runtime_start, look_up, name, function, (int)version, flags,
                         (CUdriverProcAddressQueryResult *)status);
}

cudaError_t cudaDriverGetVersion(int *version)
{
    return ASK(cuDriverGetVersion, version);
}

cudaError_t cudaRuntimeGetVersion(int *version)
{
    *version = CUDART_VERSION;
    return cudaSuccess;
}

cudaError_t cudaPeekAtLastError(void)
{
    return state ? state : last_error;
}

cudaError_t cudaGetLastError(void)
{
    cudaError_t error = cudaPeekAtLastError();
    last_error = cudaSuccess;
    return error;
}

const char *cudaGetErrorName(cudaError_t error)
{
    static _Thread_local char text[32];
    snprintf(text, sizeof text, "CUDA error %d", error);
    return text;
}

const char *cudaGetErrorString(cudaError_t error)
{
    return error == cudaErrorMemoryAllocation ? "out of memory" : cudaGetErrorName(error);
}
