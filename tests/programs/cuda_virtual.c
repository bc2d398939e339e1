/* A planter of virtual memory, for the stand-in and for real drivers. */
#include "cuda_client.h"

static size_t size;

static CUmemGenericAllocationHandle new_block(void)
{
    CUmemAllocationProp properties = on_device(0);
    CUmemGenericAllocationHandle block;
    OK(cuMemGetAllocationGranularity(&size, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
    OK(cuMemCreate(&block, size, &properties, 0));
    return block;
}

static CUdeviceptr map_twice(CUmemGenericAllocationHandle first,
                             CUmemGenericAllocationHandle second)
{
    CUdeviceptr range;
    OK(cuMemAddressReserve(&range, 2 * size, 0, 0, 0));
    OK(cuMemMap(range, size, 0, first, 0)); /* the first mapping */
    OK(cuMemMap(range + size, size, 0, second, 0));
    return range;
}

static void outlives_context(void)
{
    use_primary(0);
    CUcontext context = new_context();
    CUmemGenericAllocationHandle block = new_block();
    OK(cuCtxDestroy(context));
    if (frees(size))
        OK(cuMemRelease(block));
}

static void released_while_mapped(void)
{
    use_primary(0);
    CUmemGenericAllocationHandle block = new_block();
    CUdeviceptr range = map_twice(block, block);
    OK(cuMemRelease(block));
    OK(cuMemUnmap(range + size, size));
    if (frees(size)) {
        OK(cuMemUnmap(range, size));
        OK(cuMemAddressFree(range, 2 * size));
    }
}

static void one_unmap_for_two(void)
{
    use_primary(0);
    CUmemGenericAllocationHandle first = new_block(), second = new_block();
    CUdeviceptr range = map_twice(first, second);
    OK(cuMemRelease(first));
    OK(cuMemRelease(second));
    if (frees(2 * size))
        OK(cuMemUnmap(range, 2 * size));
}

static void retained_by_address(void)
{
    use_primary(0);
    CUmemGenericAllocationHandle block = new_block();
    CUdeviceptr range = map_twice(block, block);
    OK(cuMemRelease(block));
    OK(cuMemRetainAllocationHandle(&block, (void *)range));
    OK(cuMemUnmap(range, 2 * size));
    if (frees(size))
        OK(cuMemRelease(block));
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {CASE(outlives_context), CASE(released_while_mapped),
                                             CASE(one_unmap_for_two), CASE(retained_by_address)};
    return RUN_PLANTER(cases, argc, argv);
}
