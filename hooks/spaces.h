/* The ledger's spaces: the sets within which a handle's value is unique. */
#pragma once

#include "ledger/ledger.h"

enum space {
    SPACE_CUDA_POINTER,
    SPACE_CUDA_PHYSICAL,
    SPACE_CUDA_MAPPING,
    SPACE_CUDA_RANGE,
    SPACE_CUDA_ARRAY,
    SPACE_CUDA_MIPMAP,
    SPACE_CUDA_EXTERNAL,
    SPACE_CUDA_CONTEXT,
    SPACE_CUDA_GREEN_CONTEXT,
    SPACE_CUDA_POOL,
    SPACE_CUDA_MODULE,
    SPACE_CUDA_LIBRARY,
    SPACE_CUDA_STREAM,
    SPACE_CUDA_EVENT,
    SPACE_CUDA_SEMAPHORE,
    SPACE_CUDA_GRAPH,
    SPACE_CUDA_GRAPH_EXEC,
    SPACE_CUDA_TEXTURE,
    SPACE_CUDA_SURFACE,
    SPACE_OPENCL_OBJECT,
    SPACE_OPENCL_POINTER,
    SPACE_POOL_BLOCK,
    SPACE_COUNT,
};

_Static_assert((int)SPACE_COUNT <= (int)LEDGER_SPACES, "the ledger needs more tables");
