/* Calls the driver and the profiler in the order that PyTorch's caching allocator does. */
#include <map>

#include "c10.h"
#include "cuda_client.h"

static const size_t SEGMENT = 2 << 20;
static const c10::Device gpu = {1, 0}, cpu = {0, -1};

/* The name is what gpuleak knows an unknown version by. */
namespace DeviceCachingAllocator
{
static std::multimap<size_t, CUdeviceptr> idle;
static CUdeviceptr next, end;
static size_t used, reserved;

bool add_segment(size_t size);
void expand(size_t size);
CUdeviceptr malloc(size_t size);
} // namespace DeviceCachingAllocator

namespace allocator = DeviceCachingAllocator;

bool DeviceCachingAllocator::add_segment(size_t size)
{
    size = (size + SEGMENT - 1) / SEGMENT * SEGMENT;
    if (cuMemAlloc(&next, size) != CUDA_SUCCESS)
        return false;
    end = next + size;
    reserved += size;
    return true;
}

void DeviceCachingAllocator::expand(size_t size)
{
    CUmemAllocationProp properties = {
        CU_MEM_ALLOCATION_TYPE_PINNED, {}, {CU_MEM_LOCATION_TYPE_DEVICE}};
    CUmemGenericAllocationHandle page;
    if (!next) {
        OK(cuMemAddressReserve(&next, 1 << 30, 0, 0, 0));
        end = next;
    }
    for (; end < next + size; end += SEGMENT, reserved += SEGMENT) {
        OK(cuMemCreate(&page, SEGMENT, &properties, 0));
        OK(cuMemMap(end, SEGMENT, 0, page, 0));
    }
}

CUdeviceptr DeviceCachingAllocator::malloc(size_t size)
{
    auto found = idle.find(size);
    CUdeviceptr block;
    if (found != idle.end()) {
        block = found->second;
        idle.erase(found);
    } else {
        if (getenv("EXPANDABLE")) {
            expand(size);
        } else if (next + size > end && !add_segment(size)) {
            c10::reportOutOfMemoryToProfiler((int64_t)size, used, reserved, gpu);
            return 0;
        }
        block = next;
        next += size;
    }
    c10::reportMemoryUsageToProfiler((void *)block, (int64_t)size, used += size, reserved, gpu);
    return block;
}

extern "C" CUdeviceptr tensor_allocate(size_t size)
{
    static CUcontext context = use_primary(0);
    return context && getenv("PYTORCH_NO_CUDA_MEMORY_CACHING") ? allocate(size)
                                                               : allocator::malloc(size);
}

extern "C" void tensor_free(CUdeviceptr block, size_t size)
{
    if (getenv("PYTORCH_NO_CUDA_MEMORY_CACHING")) {
        OK(cuMemFree(block));
        return;
    }
    allocator::idle.insert({size, block});
    c10::reportMemoryUsageToProfiler((void *)block, -(int64_t)size, allocator::used -= size,
                                     allocator::reserved, gpu);
}

extern "C" void tensor_on_cpu()
{
    c10::reportMemoryUsageToProfiler(&allocator::used, 64, 64, 0, cpu);
}
