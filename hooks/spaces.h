/* The ledger's spaces: the sets within which a handle's value is unique. */
#pragma once

#include "ledger/ledger.h"

enum space {
    SPACE_CUDA_POINTER,
    SPACE_CUDA_CONTEXT,
    SPACE_CUDA_POOL,
    SPACE_OPENCL_MEMORY,
    SPACE_COUNT,
};

_Static_assert((int)SPACE_COUNT <= (int)LEDGER_SPACES, "the ledger needs more tables");
