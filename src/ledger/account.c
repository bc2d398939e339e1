#include "ledger/account.h"

#include <string.h>

/* One resource's share of its site's retains and releases, to be taken back when it ends. Open
 * addressing, since a context can be retained from any number of sites. */
struct tally {
    union {
        struct tally *next_spare;
        struct {
            uint32_t size_class, used;
        };
    };
    struct share {
        record_ref link;
        uint32_t count;
    } shares[];
};

static struct record_header *totals;
static ledger_link_fn *find_link;

void account_start(struct record_header *header, ledger_link_fn *link)
{
    totals = header;
    find_link = link;
}

static void *entry_at(record_ref ref)
{
    return (char *)totals + ref;
}

struct record_site *account_site(record_ref site)
{
    return entry_at(site);
}

static size_t capacity_of(const struct tally *tally)
{
    return tally ? (size_t)4 << tally->size_class : 0;
}

static struct share *place_in(struct tally *tally, record_ref link)
{
    for (size_t i = hash_mix(link);; i++) {
        struct share *share = &tally->shares[i & (capacity_of(tally) - 1)];
        if (!share->link || share->link == link)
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
        if (old->shares[i].link)
            *place_in(tally, old->shares[i].link) = old->shares[i];
    recycle(shard, old);
    return tally;
}

static struct share *share_of(struct shard *shard, struct resource *resource, record_ref link)
{
    struct share *share = resource->tally ? place_in(resource->tally, link) : NULL;
    if (share && share->link)
        return share;
    if (!share || (size_t)resource->tally->used * 4 >= capacity_of(resource->tally) * 3) {
        struct tally *tally = grown(shard, resource->tally);
        if (!tally)
            return NULL;
        resource->tally = tally;
        share = place_in(tally, link);
    }
    resource->tally->used++;
    share->link = link;
    return share;
}

void account_reference(struct shard *shard, struct resource *resource, enum record_role role,
                       record_ref stack)
{
    record_ref link = find_link(resource->site, role, stack);
    struct share *share = link ? share_of(shard, resource, link) : NULL;

    if (!share || share->count == UINT32_MAX)
        return;
    share->count++;
    ((struct record_link *)entry_at(link))->count++;
}

void account_holder(const struct resource *resource, record_ref holder_site, int change)
{
    record_ref link = find_link(resource->site, RECORD_HOLDER, holder_site);
    if (link)
        ((struct record_link *)entry_at(link))->count += change;
}

void account_standing(struct resource *resource)
{
    bool only_held = !resource->references && resource->holders;
    if (only_held != resource->only_held)
        account_site(resource->site)->held += only_held ? 1 : -1;
    resource->only_held = only_held;
}

static uint64_t counted_bytes(const struct resource *resource)
{
    return account_site(resource->site)->is_memory ? resource->bytes : 0;
}

void account_created(const struct resource *resource)
{
    struct record_site *site = account_site(resource->site);
    uint64_t bytes = counted_bytes(resource);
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

static void account_gone(struct shard *shard, struct resource *resource)
{
    uint64_t bytes = counted_bytes(resource);
    if (bytes) {
        account_site(resource->site)->live_bytes -= bytes;
        totals->held_bytes -= bytes;
    }
    if (!resource->tally)
        return;
    for (size_t i = 0; i < capacity_of(resource->tally); i++) {
        const struct share *share = &resource->tally->shares[i];
        if (share->link)
            ((struct record_link *)entry_at(share->link))->count -= share->count;
    }
    recycle(shard, resource->tally);
    resource->tally = NULL;
}

void account_freed(struct shard *shard, struct resource *resource)
{
    account_site(resource->site)->freed++;
    account_gone(shard, resource);
}

void account_torn_down(struct shard *shard, struct resource *resource)
{
    account_site(resource->site)->torn++;
    account_site(resource->site)->torn_bytes += counted_bytes(resource);
    account_gone(shard, resource);
}

void account_freed_late(const struct resource *orphan)
{
    struct record_site *site = account_site(orphan->site);
    site->freed++;
    site->torn--;
    site->torn_bytes -= counted_bytes(orphan);
}
