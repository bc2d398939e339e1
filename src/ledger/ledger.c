#include "ledger/ledger.h"

#include "ledger/shard.h"

static struct record_header *totals;

void ledger_start(struct record_header *header)
{
    totals = header;
    shard_reset_all();
}

static void count_created(struct record_site *site, uint64_t bytes)
{
    site->created++;
    if (bytes != site->first_size && !site->sizes_differ)
        site->sizes_differ = true;
    if (!bytes)
        return;
    site->live_bytes += bytes;
    uint64_t held = atomic_fetch_add(&totals->held_bytes, bytes) + bytes, peak = totals->peak_bytes;
    while (held > peak && !atomic_compare_exchange_weak(&totals->peak_bytes, &peak, held))
        continue;
}

static void count_gone(const struct resource *resource)
{
    if (!resource->bytes)
        return;
    resource->site->live_bytes -= resource->bytes;
    totals->held_bytes -= resource->bytes;
}

/* If nothing keeps the resource alive, ends it and returns what it held, for let_go. */
static struct resource *end_if_unused(struct shard *shard, struct resource *resource)
{
    if (resource->references || resource->holders)
        return NULL;
    struct resource *held = resource->holds_another ? resource->held : NULL;
    resource->site->freed++;
    count_gone(resource);
    shard_unlist(shard, resource);
    shard_recycle(shard, resource);
    return held;
}

/* Drops one hold on a resource, if any. The caller holds no lock. */
static void let_go(struct resource *resource)
{
    while (resource) {
        struct shard *shard = shard_lock(resource->handle);
        resource->holders--;
        resource = end_if_unused(shard, resource);
        shard_unlock(shard);
    }
}

static struct resource *take_hold(struct ledger_key key)
{
    struct shard *shard = shard_lock(key.handle);
    struct resource *resource = shard_find(shard, key.space, key.handle);
    if (resource)
        resource->holders++;
    shard_unlock(shard);
    return resource;
}

static void list(struct shard *shard, struct resource *resource)
{
    if (!shard_list(shard, resource))
        totals->gaps |= RECORD_GAP_NO_MEMORY;
}

static void orphan(struct shard *shard, struct resource *resource)
{
    resource->site->torn++;
    resource->site->torn_bytes += resource->bytes;
    count_gone(resource);
    shard_unlist(shard, resource);

    /* Only the latest at an address can still be freed; the earlier one stays in the counters. */
    resource->space += SHARD_ORPHANS;
    struct resource *earlier = shard_find(shard, resource->space, resource->handle);
    if (earlier) {
        shard_unlist(shard, earlier);
        shard_recycle(shard, earlier);
    }
    list(shard, resource);
}

static bool free_orphan(struct shard *shard, struct ledger_key key)
{
    struct resource *resource = shard_find(shard, key.space + SHARD_ORPHANS, key.handle);
    if (!resource)
        return false;
    resource->site->freed++;
    resource->site->torn--;
    resource->site->torn_bytes -= resource->bytes;
    shard_unlist(shard, resource);
    shard_recycle(shard, resource);
    return true;
}

/* The driver has handed out this resource's handle again, so it is gone, by a call that another
 * thread has yet to finish or by one that has no hook. */
static struct resource *displace(struct shard *shard, struct resource *resource)
{
    if (resource->doomed && !resource->holders) {
        orphan(shard, resource);
        return NULL;
    }
    shard_unlist(shard, resource);
    resource->references = 0;
    return end_if_unused(shard, resource);
}

void ledger_create(const struct ledger_creation *creation, struct record_site *site)
{
    struct ledger_key key = creation->key;
    struct resource *held = creation->holds.handle ? take_hold(creation->holds) : NULL;
    struct shard *shard = shard_lock(key.handle);
    struct resource *resource = shard_find(shard, key.space, key.handle);
    if (resource && creation->shared) {
        resource->references++;
        shard_unlock(shard);
        let_go(held);
        return;
    }

    struct resource *held_by_displaced = resource ? displace(shard, resource) : NULL;
    resource = shard_new(shard);
    if (resource) {
        *resource = (struct resource){.handle = key.handle,
                                      .space = key.space,
                                      .bytes = creation->bytes,
                                      .site = site,
                                      .owner = creation->owner,
                                      .references = 1,
                                      .holds_another = held != NULL};
        if (held)
            resource->held = held;
        list(shard, resource);
        count_created(site, creation->bytes);
    } else {
        totals->gaps |= RECORD_GAP_NO_MEMORY;
    }
    shard_unlock(shard);
    let_go(held_by_displaced);
}

void ledger_retain(struct ledger_key key)
{
    struct shard *shard = shard_lock(key.handle);
    struct resource *resource = shard_find(shard, key.space, key.handle);
    if (resource)
        resource->references++;
    shard_unlock(shard);
}

void ledger_release_begin(struct ledger_release *release, struct ledger_key key, bool all)
{
    *release = (struct ledger_release){0};
    struct shard *shard = shard_lock(key.handle);
    struct resource *resource = shard_find(shard, key.space, key.handle);
    if (resource && resource->references) {
        release->resource = resource;
        release->references = all ? resource->references : 1;
        resource->references -= release->references;
        release->last = !resource->references;
        release->known = true;
        resource->holders++;
    } else {
        release->known = free_orphan(shard, key);
    }
    shard_unlock(shard);
}

void ledger_release_end(struct ledger_release *release, bool succeeded)
{
    if (release->resource && !succeeded) {
        struct shard *shard = shard_lock(release->resource->handle);
        release->resource->references += release->references;
        shard_unlock(shard);
    }
    let_go(release->resource);
}

enum teardown_step { DOOM, SPARE, TAKE };

static void tear_down(uint64_t owner, enum teardown_step step)
{
    for (struct shard *shard = shards; shard < shards + SHARD_COUNT; shard++) {
        pthread_mutex_lock(&shard->lock);
        for (unsigned space = 0; space < LEDGER_SPACES; space++) {
            struct resource *next;
            for (struct resource *resource = shard_first(shard, space); resource; resource = next) {
                next = resource->hh.next;
                if (resource->holds_another || resource->owner != owner)
                    continue;
                if (step == TAKE && resource->doomed && !resource->holders)
                    orphan(shard, resource);
                else
                    resource->doomed = step == DOOM;
            }
        }
        shard_unlock(shard);
    }
}

void ledger_teardown_begin(uint64_t owner)
{
    tear_down(owner, DOOM);
}

void ledger_teardown_end(uint64_t owner, bool succeeded)
{
    tear_down(owner, succeeded ? TAKE : SPARE);
}
