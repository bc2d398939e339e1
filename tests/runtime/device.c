/* What the devices are like. */
#include <stdio.h>

#include "runtime.h"

cudaError_t cudaGetDeviceCount(int *count)
{
    return ASK(cuDeviceGetCount, count);
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attribute, int device)
{
    return ASK(cuDeviceGetAttribute, value, (CUdevice_attribute)attribute, device);
}

static int attribute_of(int device, enum cudaDeviceAttr attribute)
{
    int value = 0;
    cudaDeviceGetAttribute(&value, attribute, device);
    return value;
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int device)
{
#define GET(name) attribute_of(device, cudaDevAttr##name)
    *properties = (struct cudaDeviceProp){
        .major = GET(ComputeCapabilityMajor),
        .minor = GET(ComputeCapabilityMinor),
        .multiProcessorCount = GET(MultiProcessorCount),
        .warpSize = GET(WarpSize),
        .maxThreadsPerBlock = GET(MaxThreadsPerBlock),
        .maxThreadsPerMultiProcessor = GET(MaxThreadsPerMultiProcessor),
        .maxBlocksPerMultiProcessor = GET(MaxBlocksPerMultiprocessor),
        .maxThreadsDim = {GET(MaxBlockDimX), GET(MaxBlockDimY), GET(MaxBlockDimZ)},
        .maxGridSize = {GET(MaxGridDimX), GET(MaxGridDimY), GET(MaxGridDimZ)},
        .regsPerBlock = GET(MaxRegistersPerBlock),
        .regsPerMultiprocessor = GET(MaxRegistersPerMultiprocessor),
        .sharedMemPerBlock = GET(MaxSharedMemoryPerBlock),
        .sharedMemPerBlockOptin = GET(MaxSharedMemoryPerBlockOptin),
        .sharedMemPerMultiprocessor = GET(MaxSharedMemoryPerMultiprocessor),
        .l2CacheSize = GET(L2CacheSize),
        .memoryBusWidth = GET(GlobalMemoryBusWidth),
        .unifiedAddressing = GET(UnifiedAddressing),
        .managedMemory = GET(ManagedMemory),
        .memoryPoolsSupported = GET(MemoryPoolsSupported),
        .pciBusID = device,
    };
#undef GET
    ASK(cuDeviceGetName, properties->name, sizeof properties->name, device);
    ASK(cuDeviceGetUuid, &properties->uuid, device);
    return ASK(cuDeviceTotalMem, &properties->totalGlobalMem, device);
}

cudaError_t cudaDeviceGetPCIBusId(char *text, int size, int device)
{
    snprintf(text, (size_t)size, "0000:%02x:00.0", device);
    return runtime_start();
}

cudaError_t cudaDeviceCanAccessPeer(int *can, int device, int peer)
{
    return ASK(cuDeviceCanAccessPeer, can, device, peer);
}

cudaError_t cudaDeviceGetLimit(size_t *value, enum cudaLimit limit)
{
    return FORWARD(cuCtxGetLimit, value, (CUlimit)limit);
}

cudaError_t cudaDeviceSynchronize(void)
{
    return FORWARD(cuCtxSynchronize, );
}
