#include "base/switches.h"

#include <stdlib.h>

void switches_turn_pools_off(void)
{
    setenv("PYTORCH_NO_CUDA_MEMORY_CACHING", "1", 1);
    setenv("XLA_PYTHON_CLIENT_ALLOCATOR", "platform", 1);
    setenv("NUMBA_CUDA_MAX_PENDING_DEALLOCS_COUNT", "0", 1);
    setenv("OPENCV_OPENCL_BUFFERPOOL_LIMIT", "0", 1);
    setenv("OPENCV_OPENCL_HOST_PTR_BUFFERPOOL_LIMIT", "0", 1);
}
