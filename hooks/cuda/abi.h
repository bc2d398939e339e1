/* The part of the CUDA driver ABI that gpuleak uses. Tests compare it with cuda.h. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The newest cuda.h that cuda.def was checked against. */
enum { CUDA_KNOWN_VERSION = 13050 };

typedef enum {
    CUDA_SUCCESS = 0,
    CUDA_ERROR_DEINITIALIZED = 4,
} CUresult;

enum { CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM = 2 };

typedef int CUdevice;
typedef unsigned long long CUdeviceptr;
typedef unsigned CUdeviceptr_v1;
typedef uint64_t cuuint64_t;
typedef unsigned CUdriverProcAddressQueryResult, CUmemAllocationHandleType;

typedef struct CUctx_st *CUcontext;
typedef struct CUstream_st *CUstream;
typedef struct CUmemPoolHandle_st *CUmemoryPool;

/* Only ever passed on. */
typedef struct CUexecAffinityParam_st CUexecAffinityParam;
typedef struct CUctxCreateParams_st CUctxCreateParams;
typedef struct CUmemPoolProps_st CUmemPoolProps;
typedef struct CUmemPoolPtrExportData_st CUmemPoolPtrExportData;
