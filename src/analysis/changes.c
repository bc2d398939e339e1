#include "analysis/changes.h"

#include "base/numbers.h"

static struct change *change_for(struct change **changes, uint64_t id)
{
    struct change *change;
    HASH_FIND(hh, *changes, &id, sizeof id, change);
    if (!change) {
        change = HEAP_NEW(struct change, 1);
        change->id = id;
        HASH_ADD(hh, *changes, id, sizeof id, change);
    }
    return change;
}

static void add_side(struct change **changes, const struct findings *findings, bool later)
{
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = findings->all[i];
        if (finding->suppressed_by || finding->bound)
            continue;
        struct change *change = change_for(changes, finding->id);
        struct total *total = later ? &change->after : &change->before;
        if (!total->sites || finding->bytes > change->example->bytes)
            change->example = finding;
        total_add(total, (struct total){finding->bytes, finding->count});
    }
}

struct change *changes_between(const struct findings *before, const struct findings *after)
{
    struct change *changes = NULL;
    add_side(&changes, before, false);
    add_side(&changes, after, true);
    return changes;
}

enum novelty change_novelty(const struct change *change)
{
    if (!change->before.sites || !change->after.sites)
        return change->after.sites ? NOVELTY_NEW : NOVELTY_GONE;
    /* The bytes of an incident are one call's, so how often it happened is what can get worse. */
    enum kind kind = change->example->kind;
    bool by_count =
        kind == KIND_MISUSE || kind == KIND_OOM || (!change->before.bytes && !change->after.bytes);
    uint64_t before = by_count ? change->before.count : change->before.bytes;
    uint64_t after = by_count ? change->after.count : change->after.bytes;
    return after > before ? NOVELTY_GROWN : after < before ? NOVELTY_SHRUNK : NOVELTY_SAME;
}

void changes_mark(struct findings *findings, const struct findings *baseline)
{
    struct change *changes = changes_between(baseline, findings);
    for (size_t i = 0; i < findings->count; i++) {
        struct finding *finding = findings->all[i];
        if (finding->bound)
            continue;
        struct change *change = change_for(&changes, finding->id);
        finding->novelty = change_novelty(change);
        /* What the baseline allows is used up by one finding after another. */
        uint64_t allowed = finding->bytes ? change->before.bytes : change->before.count;
        finding->excused = number_min(number_less(allowed, change->spent),
                                      finding->bytes ? finding->bytes : finding->count);
        change->spent += finding->excused;
    }
}
