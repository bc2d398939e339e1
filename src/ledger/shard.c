#include "ledger/shard.h"

enum { SLAB_LENGTH = 36 };

struct shard shards[SHARD_COUNT];

void shard_reset_all(void)
{
    for (size_t i = 0; i < SHARD_COUNT; i++)
        shards[i] = (struct shard){.lock = PTHREAD_MUTEX_INITIALIZER};
}

void shard_recycle(struct shard *shard, struct resource *resource)
{
    resource->dead = false;
    resource->hh.next = shard->spare;
    shard->spare = resource;
}

struct resource *shard_new(struct shard *shard)
{
    if (!shard->spare) {
        struct resource *slab = arena_alloc(SLAB_LENGTH * sizeof *slab);
        if (!slab)
            return NULL;
        for (size_t i = 0; i < SLAB_LENGTH; i++)
            shard_recycle(shard, &slab[i]);
    }
    struct resource *resource = shard->spare;
    shard->spare = resource->hh.next;
    return resource;
}

struct resource *shard_find(struct shard *shard, unsigned space, uint64_t handle)
{
    struct resource *found = NULL;
    if (handle)
        HASH_FIND_BYHASHVALUE(hh, shard->tables[space], &handle, sizeof handle,
                              (unsigned)hash_mix(handle), found);
    return found;
}

static bool insert(struct resource **table, struct resource *resource)
{
    HASH_ADD_BYHASHVALUE(hh, *table, handle, sizeof resource->handle,
                         (unsigned)hash_mix(resource->handle), resource);
    return resource->hh.tbl != NULL;
}

void shard_list(struct shard *shard, struct resource *resource)
{
    struct resource **table = &shard->tables[resource->space];
    if (!*table) {
        /* uthash frees a table that becomes empty, so each keeps an entry for the handle 0. */
        struct resource *anchor = arena_alloc(sizeof *anchor);
        if (!anchor || !insert(table, anchor))
            return;
    }
    resource->listed = insert(table, resource);
}

void shard_unlist(struct shard *shard, struct resource *resource)
{
    if (resource->listed)
        HASH_DELETE(hh, shard->tables[resource->space], resource);
    resource->listed = false;
}

void shard_bury(struct shard *shard, struct resource *resource)
{
    if (!shard->graves)
        shard->graves = arena_alloc(SHARD_GRAVES * sizeof *shard->graves);
    if (!resource->listed || !shard->graves) {
        shard_unlist(shard, resource);
        shard_recycle(shard, resource);
        return;
    }
    resource->dead = true;
    if (shard->graves[resource->grave] == resource)
        return;
    uint16_t grave = shard->next_grave++ % SHARD_GRAVES;
    struct resource *oldest = shard->graves[grave];
    if (oldest && oldest->dead && oldest->grave == grave) {
        shard_unlist(shard, oldest);
        shard_recycle(shard, oldest);
    }
    shard->graves[grave] = resource;
    resource->grave = grave;
}

struct resource *shard_first(struct shard *shard, unsigned space)
{
    return shard->tables[space] ? shard->tables[space]->hh.next : NULL;
}

struct resource *shard_last(struct shard *shard, unsigned space)
{
    const UT_hash_table *table = shard->tables[space] ? shard->tables[space]->hh.tbl : NULL;
    return table ? ELMT_FROM_HH(table, table->tail) : NULL;
}
