/* The part of the CUDA driver ABI that gpuleak uses. Tests compare it with cuda.h. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The newest cuda.h that cuda.def was checked against. */
enum { CUDA_KNOWN_VERSION = 13050 };

typedef enum {
    CUDA_SUCCESS = 0,
    CUDA_ERROR_INVALID_VALUE = 1,
    CUDA_ERROR_OUT_OF_MEMORY = 2,
    CUDA_ERROR_DEINITIALIZED = 4,
    CUDA_ERROR_INVALID_CONTEXT = 201,
    CUDA_ERROR_INVALID_HANDLE = 400,
    CUDA_ERROR_CONTEXT_IS_DESTROYED = 709,
    CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED = 713,
} CUresult;

enum {
    CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM = 2,
    CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL = 9,
    CU_MEM_LOCATION_TYPE_DEVICE = 1,
    CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT = 5,
    CU_STREAM_PER_THREAD = 2,
    CU_STREAM_CAPTURE_STATUS_ACTIVE = 1,
    CU_GRAPH_NODE_TYPE_GRAPH = 4,
    CU_GRAPH_NODE_TYPE_MEM_ALLOC = 10,
    CU_GRAPH_NODE_TYPE_MEM_FREE = 11,
    CU_GRAPH_CHILD_GRAPH_OWNERSHIP_MOVE = 1,
    CUDA_ARRAY3D_LAYERED = 0x01,
    CUDA_ARRAY3D_CUBEMAP = 0x04,
    CUDA_ARRAY3D_SPARSE = 0x40,
    CUDA_ARRAY3D_DEFERRED_MAPPING = 0x80,
};

typedef int CUdevice;
typedef unsigned CUdeviceptr_v1;
typedef unsigned long long CUdeviceptr, CUmemGenericAllocationHandle, CUtexObject, CUsurfObject;
typedef uint64_t cuuint64_t;
typedef unsigned CUdriverProcAddressQueryResult, CUmemAllocationHandleType, CUjit_option;
typedef unsigned CUlibraryOption, CUstreamCaptureMode, CUgraphExecUpdateResult;

typedef void *CUcontext, *CUgreenCtx, *CUdevResourceDesc, *CUstream, *CUevent, *CUmemoryPool;
typedef void *CUarray, *CUmipmappedArray, *CUexternalMemory, *CUexternalSemaphore;
typedef void *CUmodule, *CUfunction, *CUlibrary, *CUgraph, *CUgraphExec, *CUgraphNode,
    *CUgraphRecaptureCallback;

/* Only ever passed on. */
typedef struct opaque CUexecAffinityParam, CUctxCreateParams, CUmemPoolPtrExportData,
    CUmulticastObjectProp, CUDA_EXTERNAL_MEMORY_BUFFER_DESC,
    CUDA_EXTERNAL_MEMORY_MIPMAPPED_ARRAY_DESC, CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC,
    CUDA_RESOURCE_DESC, CUDA_TEXTURE_DESC, CUDA_RESOURCE_VIEW_DESC, CUgraphEdgeData,
    CUDA_GRAPH_INSTANTIATE_PARAMS, CUgraphExecUpdateResultInfo, CUlaunchConfig;

/* Members that start with an underscore only take up room. */
typedef struct {
    char reserved[64];
} CUipcMemHandle;

typedef struct {
    char reserved[64];
} CUipcEventHandle;

typedef struct {
    unsigned type;
    int id;
} CUmemLocation;

typedef struct {
    unsigned _kind[2];
    CUmemLocation location;
    uint64_t _rest[2];
} CUmemAllocationProp;

typedef struct {
    unsigned _kind[2];
    CUmemLocation location;
    uint64_t _rest[9];
} CUmemPoolProps;

typedef struct {
    unsigned Width, Height, Format, NumChannels;
} CUDA_ARRAY_DESCRIPTOR_v1;

typedef struct {
    unsigned Width, Height, Depth, Format, NumChannels, Flags;
} CUDA_ARRAY3D_DESCRIPTOR_v1;

typedef struct {
    size_t Width, Height;
    unsigned Format, NumChannels;
} CUDA_ARRAY_DESCRIPTOR;

typedef struct {
    size_t Width, Height, Depth;
    unsigned Format, NumChannels, Flags;
} CUDA_ARRAY3D_DESCRIPTOR;

typedef struct {
    uint64_t _handle[3];
    unsigned long long size;
    unsigned _rest[17];
} CUDA_EXTERNAL_MEMORY_HANDLE_DESC;

typedef struct {
    CUmemPoolProps poolProps;
    uint64_t _access[2];
    size_t bytesize;
    CUdeviceptr dptr;
} CUDA_MEM_ALLOC_NODE_PARAMS;

typedef struct {
    CUdeviceptr dptr;
} CUDA_MEM_FREE_NODE_PARAMS;

typedef struct {
    CUgraph graph;
    int ownership;
} CUDA_CHILD_GRAPH_NODE_PARAMS;

typedef struct {
    unsigned type, _reserved[3];
    union {
        CUDA_MEM_ALLOC_NODE_PARAMS alloc;
        CUDA_MEM_FREE_NODE_PARAMS free;
        CUDA_CHILD_GRAPH_NODE_PARAMS graph;
        uint64_t _rest[30];
    };
} CUgraphNodeParams;
