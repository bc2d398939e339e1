#include "ledger/tally.h"

#include "base/hints.h"
#include <string.h>

/* Open addressing, since a context can be retained from any number of sites. */
struct tally {
    union {
        struct tally *next_spare;
        struct {
            uint32_t size_class, used;
        };
    };
    struct share {
        record_ref counter;
        uint64_t amount;
    } shares[];
};

static size_t capacity_of(const struct tally *tally)
{
    return tally ? (size_t)4 << tally->size_class : 0;
}

static struct share *place_in(struct tally *tally, record_ref counter)
{
    for (size_t i = hash_mix(counter);; i++) {
        struct share *share = &tally->shares[i & (capacity_of(tally) - 1)];
        if (!share->counter || share->counter == counter)
            return share;
    }
}

static void recycle(struct shard *shard, struct tally *tally)
{
    struct tally **spares = &shard->spare_tallies[tally->size_class];
    tally->next_spare = *spares;
    *spares = tally;
}

static struct tally *grown(struct shard *shard, struct tally *old)
{
    uint32_t size_class = old ? old->size_class + 1 : 0;
    size_t bytes = sizeof *old + (sizeof old->shares[0] * 4 << size_class);
    struct tally *tally = shard->spare_tallies[size_class];
    if (tally)
        shard->spare_tallies[size_class] = tally->next_spare;
    else if (!(tally = arena_alloc(bytes)))
        return NULL;
    memset(tally, 0, bytes);
    tally->size_class = size_class;
    if (!old)
        return tally;
    tally->used = old->used;
    for (size_t i = 0; i < capacity_of(old); i++)
        if (old->shares[i].counter)
            *place_in(tally, old->shares[i].counter) = old->shares[i];
    recycle(shard, old);
    return tally;
}

static struct share *share_of(struct shard *shard, struct resource *resource, record_ref counter)
{
    struct share *share = resource->tally ? place_in(resource->tally, counter) : NULL;
    if (share && share->counter)
        return share;
    if (!share || (size_t)resource->tally->used * 4 >= capacity_of(resource->tally) * 3) {
        struct tally *tally = grown(shard, resource->tally);
        if (!tally)
            return NULL;
        resource->tally = tally;
        share = place_in(tally, counter);
    }
    resource->tally->used++;
    share->counter = counter;
    return share;
}

RARE void tally_add(struct shard *shard, struct resource *resource, struct record_header *header,
                    _Atomic uint64_t *counter, uint64_t amount)
{
    struct share *share = share_of(shard, resource, (record_ref)((char *)counter - (char *)header));
    if (!share)
        return;
    share->amount += amount;
    *counter += amount;
}

RARE void tally_take_back(struct shard *shard, struct resource *resource,
                          struct record_header *header)
{
    for (size_t i = 0; i < capacity_of(resource->tally); i++) {
        const struct share *share = &resource->tally->shares[i];
        if (share->counter)
            *(_Atomic uint64_t *)((char *)header + share->counter) -= share->amount;
    }
    recycle(shard, resource->tally);
    resource->tally = NULL;
}

RARE void tally_take_back_from(struct resource *resource, struct record_header *header,
                               _Atomic uint64_t *counter)
{
    struct share *share = place_in(resource->tally, (record_ref)((char *)counter - (char *)header));
    *counter -= share->amount;
    share->amount = 0;
}
