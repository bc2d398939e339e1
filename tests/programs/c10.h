/* The part of PyTorch's libc10 that its CUDA allocator reports to. */
#pragma once

#include <cstddef>
#include <cstdint>

#ifndef TOTAL
#define TOTAL size_t
#endif

namespace c10
{
struct Device {
    int8_t type, index;
};

void reportMemoryUsageToProfiler(void *address, int64_t size, TOTAL used, TOTAL reserved, Device);
void reportOutOfMemoryToProfiler(int64_t size, TOTAL used, TOTAL reserved, Device);
} // namespace c10
