/*
 * A model of Dr.Jit's allocator, which once took a block from one free list and put it back on
 * another. With --undescribed it does not tell gpuleak of its pools, as Dr.Jit does not.
 */
#include <gpuleak.h>

#include "device.h"

enum { ARRAYS = 200, ARRAY_SIZE = 1 << 20 };

static struct pool {
    gpuleak_pool *description;
    void *idle[ARRAYS];
    size_t idle_count;
} staging, asynchronous;

static void *take(struct pool *pool)
{
    void *block;
    if (pool->idle_count) {
        block = pool->idle[--pool->idle_count];
    } else {
        check(cuMemAllocHost(&block, ARRAY_SIZE));
        gpuleak_pool_reserve(pool->description, (uintptr_t)block, ARRAY_SIZE);
    }
    gpuleak_pool_alloc(pool->description, (uintptr_t)block, ARRAY_SIZE);
    return block;
}

static void put_back(struct pool *pool, void *block)
{
    gpuleak_pool_free(pool->description, (uintptr_t)block);
    pool->idle[pool->idle_count++] = block;
}

static void flush(struct pool *pool)
{
    while (pool->idle_count)
        check(cuMemFreeHost(pool->idle[--pool->idle_count]));
}

int main(int argc, char **argv)
{
    device_open();
    if (!has_flag(argv, "--undescribed")) {
        staging.description = gpuleak_pool_create("staging");
        asynchronous.description = gpuleak_pool_create("asynchronous");
    }
    for (int i = 0; i < ARRAYS; i++) {
        void *array_from_numpy = take(&staging);
        put_back(has_flag(argv, "--fixed") ? &staging : &asynchronous, array_from_numpy);
    }
    flush(&staging);
    flush(&asynchronous);
    device_close();
    return 0;
}
