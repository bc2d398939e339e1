#include "analysis/groups.h"

#include "base/progress.h"

/* The counters of a running process can be a call apart. */
static uint64_t less(uint64_t whole, uint64_t part)
{
    return whole > part ? whole - part : 0;
}

static struct total all_alive(const struct record_site *site)
{
    return (struct total){site->live_bytes, less(site->created, site->freed + site->torn)};
}

struct total groups_alive(const struct groups *groups, const struct record_site *site)
{
    const struct record_usage *usage = record_usage(groups->symbols->record, site);
    if (groups->scope)
        return usage->scope == groups->scope
                   ? (struct total){usage->in_scope.bytes, usage->in_scope.count}
                   : (struct total){0};
    struct total alive = all_alive(site);
    for (size_t i = 0; i < RECORD_ASIDE_COUNT; i++)
        alive = (struct total){less(alive.bytes, usage->aside[i].bytes),
                               less(alive.count, usage->aside[i].count)};
    return alive;
}

void groups_add_levels(uint64_t *sums, const struct record_copy *record,
                       const struct record_site *site)
{
    history_add_to(sums, &record_usage(record, site)->history, record_timeline(record)->clock,
                   site->is_memory ? site->live_bytes : all_alive(site).count);
}

struct finding groups_describe(struct symbols *symbols, const struct record_site *site)
{
    const struct record_copy *record = symbols->record;
    const struct record_pool *pool = record_entry(record, record_usage(record, site)->pool);
    return (struct finding){.api = symbols_text(record, site->api),
                            .call = symbols_text(record, site->call),
                            .resource = symbols_text(record, site->resource),
                            .description = symbols_text(record, site->description),
                            .pool = pool ? symbols_text(record, pool->name) : NULL,
                            .device = site->device,
                            .stack = symbols_stack(symbols, site->stack)};
}

struct related groups_describe_related(struct symbols *symbols, enum role role, record_ref site)
{
    struct finding described = groups_describe(symbols, record_entry(symbols->record, site));
    return (struct related){role, described.call, described.description, described.stack};
}

struct rate groups_rate(const struct record_copy *record, const struct growth *growth,
                        uint64_t highest, uint64_t steps)
{
    const struct record_timeline *timeline = record_timeline(record);
    uint64_t times[HISTORY_EPOCHS] = {0};
    history_add_to(times, &timeline->nanoseconds, timeline->clock, UINT64_MAX);
    double seconds = (double)less(times[growth->last], times[growth->first]) / 1e9;
    return (struct rate){(double)highest / (double)steps,
                         seconds > 0 ? (double)(growth->to - growth->from) / seconds : 0};
}

static struct group *group_of(struct groups *groups, const struct record_site *site)
{
    struct finding what = groups_describe(groups->symbols, site);
    uint64_t key = findings_site_hash(&what);
    struct group *group;
    HASH_FIND(hh, groups->first, &key, sizeof key, group);
    if (!group) {
        group = HEAP_NEW(struct group, 1);
        *group = (struct group){what, site->is_memory, .key = key};
        HASH_ADD(hh, groups->first, key, sizeof key, group);
    }
    return group;
}

static void add_size(struct group *group, const struct record_site *site)
{
    uint64_t size = site->sizes_differ || site->first_size > INT64_MAX ? 0 : site->first_size;
    group->what.size = !group->has_size || group->what.size == size ? size : 0;
    group->has_size = true;
}

static void add_collections(struct group *group, const struct record_usage *usage)
{
    struct record_collection *largest = &group->largest_collection;
    total_add(&group->collected, (struct total){usage->collected.bytes, usage->collected.count});
    if (largest->number == usage->largest_collection.number)
        largest->bytes += usage->largest_collection.bytes;
    else if (largest->bytes < usage->largest_collection.bytes)
        *largest = usage->largest_collection;
}

static void add_site(struct groups *groups, struct group *group, const struct record_site *site)
{
    const struct record_usage *usage = record_usage(groups->symbols->record, site);
    struct total alive = groups_alive(groups, site);
    total_add(&group->alive, alive);
    group->alive_in_process += all_alive(site).count + site->torn;
    if (groups->scope ? alive.count : all_alive(site).count || site->torn || usage->collected.count)
        add_size(group, site);
    if (groups->scope)
        return;
    group->created += site->created;
    group->freed += site->freed;
    group->held += site->held;
    total_add(&group->torn, (struct total){site->torn_bytes, site->torn});
    for (size_t i = 0; i < RECORD_ASIDE_COUNT; i++)
        total_add(&group->aside[i], (struct total){usage->aside[i].bytes, usage->aside[i].count});
    group->ever_aside |= usage->ever_aside;
    add_collections(group, usage);
    groups_add_levels(group->levels, groups->symbols->record, site);
    group->highest += usage->history.highest;
    if (usage->rose_at > group->rose_at)
        group->rose_at = usage->rose_at;
    if (usage->longest_pause > group->longest_pause)
        group->longest_pause = usage->longest_pause;
}

void groups_make(struct groups *groups,
                 bool (*is_wanted)(const struct groups *, const struct record_site *))
{
    const struct record_copy *record = groups->symbols->record;
    bool *call_is_wanted = HEAP_NEW(bool, record->size / RECORD_ALIGNMENT);
    groups->by_site = HEAP_NEW(struct group *, record->size / RECORD_ALIGNMENT);
    const struct record_site *site = NULL;
    while ((site = record_next(record, RECORD_SITE, site)))
        if (!call_is_wanted[site->call / RECORD_ALIGNMENT])
            call_is_wanted[site->call / RECORD_ALIGNMENT] = is_wanted(groups, site);
    while ((site = record_next(record, RECORD_SITE, site))) {
        if (!call_is_wanted[site->call / RECORD_ALIGNMENT] ||
            (groups->scope && !all_alive(site).count && !is_wanted(groups, site)))
            continue;
        size_t offset = (size_t)((const char *)site - (const char *)record->header);
        progress_step("naming sites", offset, record->size);
        struct group *group = groups->by_site[offset / RECORD_ALIGNMENT] = group_of(groups, site);
        add_site(groups, group, site);
    }
}
