/*
 * A model of Taichi's allocator, in which fields and ndarrays had separate pools in one block. What
 * the fields have given back is of no use to an ndarray. The first suspect is here too: a pointer
 * from a pool that is passed to the driver. The sizes are a thousandth of the original's.
 */
#include <gpuleak.h>

#include "device.h"

#define MIB ((size_t)1 << 20)

struct pool {
    gpuleak_pool *description;
    CUdeviceptr start;
    size_t size, used;
};

static struct pool carve(const char *name, CUdeviceptr start, size_t size)
{
    struct pool pool = {gpuleak_pool_create(name), start, size, 0};
    gpuleak_pool_reserve(pool.description, start, size);
    return pool;
}

static CUdeviceptr push(struct pool *pool, size_t size)
{
    if (size > pool->size - pool->used) {
        gpuleak_pool_out_of_memory(pool->description, size);
        return 0;
    }
    CUdeviceptr block = pool->start + pool->used;
    pool->used += size;
    gpuleak_pool_alloc(pool->description, block, size);
    return block;
}

static void pop(struct pool *pool, CUdeviceptr block)
{
    gpuleak_pool_free(pool->description, block);
    pool->used = block - pool->start;
}

int main(int argc, char **argv)
{
    bool fixed = has_flag(argv, "--fixed");
    CUdeviceptr memory;
    device_open();
    check(cuMemAlloc(&memory, 3 * MIB));
    struct pool fields = carve(fixed ? "unified" : "fields", memory, (fixed ? 3 : 2) * MIB),
                separate;
    struct pool *ndarrays = &fields;
    if (!fixed) {
        separate = carve("ndarrays", memory + 2 * MIB, MIB);
        ndarrays = &separate;
    }

    pop(&fields, push(&fields, 2 * MIB));
    CUdeviceptr small = push(ndarrays, MIB), large = push(ndarrays, 2 * MIB);
    if (large)
        pop(ndarrays, large);
    else
        puts("out of memory");
    if (!fixed)
        cuMemFree(small);
    pop(ndarrays, small);

    check(cuMemFree(memory));
    device_close();
    return 0;
}
