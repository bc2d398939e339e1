#include "extent.h"

static uint64_t at_least_one(uint64_t length)
{
    return length ? length : 1;
}

static uint64_t in_whole_blocks(uint64_t length, uint64_t block)
{
    return (at_least_one(length) + block - 1) / block * block;
}

uint64_t extent_bytes(struct extent extent)
{
    uint64_t elements = 0, block = at_least_one(extent.block);
    for (unsigned level = 0; level < at_least_one(extent.levels); level++) {
        elements += in_whole_blocks(extent.width, block) * in_whole_blocks(extent.height, block) *
                    at_least_one(extent.depth);
        if ((extent.width | extent.height | extent.depth) <= 1)
            break;
        extent.width /= 2;
        extent.height /= 2;
        extent.depth /= 2;
    }
    return (elements * at_least_one(extent.layers) * extent.element_bits + 7) / 8;
}
