#include "ledger/teardown.h"

#include "ledger/account.h"

bool teardown_take(struct shard *shard, struct resource *resource)
{
    if (!resource->doomed || resource->holders || resource->releases)
        return false;
    account_torn_down(shard, resource);
    shard_unlist(shard, resource);
    resource->space += SHARD_ORPHANS;
    resource->earlier = shard_find(shard, resource->space, resource->handle);
    if (resource->earlier)
        shard_unlist(shard, resource->earlier);
    shard_list(shard, resource);
    return true;
}

bool teardown_free_late(struct shard *shard, struct ledger_key key, unsigned families)
{
    struct resource *orphan = shard_find(shard, key.space + SHARD_ORPHANS, key.handle);
    if (!orphan || !(families >> orphan->family & 1))
        return false;
    account_freed_late(orphan);
    shard_unlist(shard, orphan);
    if (orphan->earlier)
        shard_list(shard, orphan->earlier);
    shard_recycle(shard, orphan);
    return true;
}

enum step { DOOM, SPARE, TAKE };

static void visit_owned(uint64_t owner, enum step step)
{
    for (struct shard *shard = shards; shard < shards + SHARD_COUNT; shard++) {
        shard_take(shard);
        for (unsigned space = 0; space < LEDGER_SPACES && shard->spaces >> space; space++) {
            struct resource *next;
            for (struct resource *resource = shard_first(shard, space); resource; resource = next) {
                next = resource->hh.next;
                if (!resource->dead && !resource->holds_another && resource->owner == owner &&
                    !(step == TAKE && teardown_take(shard, resource)))
                    resource->doomed = step == DOOM;
            }
        }
        shard_unlock(shard);
    }
}

void ledger_teardown_begin(uint64_t owner)
{
    visit_owned(owner, DOOM);
}

void ledger_teardown_end(uint64_t owner, bool succeeded)
{
    visit_owned(owner, succeeded ? TAKE : SPARE);
}
