#include "ledger/graves.h"

#include "ledger/lane.h"

enum { RING_LENGTH = 1 << 16, SHARD_SHIFT = 56 };

/* A grave is a resource's address under the number of its shard. */
static THREAD_LOCAL uint64_t displaced;

static __attribute__((noinline)) void dig(struct shard *shard, struct resource *resource)
{
    struct lane *lane = lane_own();
    if (!lane->graves)
        lane->graves = arena_alloc(RING_LENGTH * sizeof *lane->graves);
    if (!resource->listed || !lane->graves) {
        shard_unlist(shard, resource);
        shard_recycle(shard, resource);
        return;
    }
    resource->has_grave = true;
    displaced =
        atomic_exchange(&lane->graves[lane_add(lane->number, &lane->burials, 1) % RING_LENGTH],
                        (uint64_t)(shard - shards) << SHARD_SHIFT | (uintptr_t)resource);
}

void graves_bury(struct shard *shard, struct resource *resource)
{
    resource->dead = true;
    if (!resource->has_grave || !resource->listed)
        dig(shard, resource);
}

static __attribute__((noinline)) void clear_displaced(void)
{
    struct shard *shard = &shards[displaced >> SHARD_SHIFT];
    struct resource *resource =
        (void *)(uintptr_t)(displaced << (64 - SHARD_SHIFT) >> (64 - SHARD_SHIFT));
    displaced = 0;
    shard_take(shard);
    resource->has_grave = false;
    if (resource->dead) {
        shard_unlist(shard, resource);
        shard_recycle(shard, resource);
    }
    shard_unlock(shard);
}

void graves_make_room(void)
{
    if (displaced)
        clear_displaced();
}
