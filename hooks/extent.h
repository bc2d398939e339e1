/* The size of an image or array. */
#pragma once

#include <stdint.h>

/* A dimension that the image lacks is 0. */
struct extent {
    uint64_t width, height, depth, layers;
    unsigned levels; /* of a mipmap, at most */
    unsigned block;  /* the side of a compressed block, to which each level is rounded up */
    uint64_t element_bits;
};

uint64_t extent_bytes(struct extent extent);
