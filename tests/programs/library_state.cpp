/* Allocates under the names that the rules look for; its own file name is set by the test. */
#include "cuda_client.h"

#define ALLOCATES(name)                              \
    __attribute__((noinline)) void name(size_t size) \
    {                                                \
        use_primary(0);                              \
        allocate(size);                              \
    }

extern "C" {
ALLOCATES(workspace)

void forget(void)
{
    workspace(9);
}
}

namespace DeviceCachingAllocator
{
ALLOCATES(malloc)
}

namespace tsl::BFCAllocator
{
ALLOCATES(Extend)
}

namespace taichi::lang::LlvmRuntimeExecutor
{
ALLOCATES(preallocate_memory)
}

namespace at::CachingHostAllocatorImpl
{
ALLOCATES(allocate_host_memory)
}
