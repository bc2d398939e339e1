#include "analysis/sites.h"

#include <fnmatch.h>

#include "analysis/rules.h"
#include "symbols/source.h"

enum fate { FATE_EXITED, FATE_RUNNING, FATE_CUT_SHORT };

struct analysis {
    struct groups groups; /* first, so that is_wanted can get here from it */
    struct findings *findings;
    const struct record_copy *record;
    enum fate fate;
    bool may_be_opaque;
    uint64_t bytes_by_rule[RULES_MAX];
};

static enum fate fate_of(const struct record_copy *record)
{
    if (record->header->ending == RECORD_EXITED)
        return FATE_EXITED;
    return record->in_use && record->header->ending == RECORD_NOT_ENDED && !record->header->execs
               ? FATE_RUNNING
               : FATE_CUT_SHORT;
}

/* The CUDA runtime keeps the primary context and the program's kernels for the life of the process,
 * and offers no call to release them. A library that the program itself loads comes through
 * cudaLibraryLoad*, which is then among the runtime's frames. */
static bool is_runtimes_own(const struct finding *finding)
{
    if (!finding->call || fnmatch("cu@(DevicePrimaryCtxRetain|LibraryLoad*|ModuleLoad*)",
                                  finding->call, FNM_EXTMATCH) != 0)
        return false;
    size_t depth = 0;
    while (depth < finding->stack.depth && finding->stack.frames[depth]->role == FRAME_VENDOR)
        depth++;
    for (size_t i = 0; i <= depth && i < finding->stack.depth; i++)
        if (finding->stack.frames[i]->function &&
            fnmatch("cudaLibraryLoad*", finding->stack.frames[i]->function, 0) == 0)
            return false;
    return depth > 0;
}

/* Open handles say nothing about a process that was cut short before its clean-up. */
static bool reports_alive(const struct analysis *analysis, bool is_memory)
{
    return is_memory || analysis->fate != FATE_CUT_SHORT;
}

static bool is_wanted(const struct groups *groups, const struct record_site *site)
{
    const struct analysis *analysis = (const void *)groups;
    const struct record_usage *usage = record_usage(analysis->record, site);
    if ((groups_alive(groups, site).count && reports_alive(analysis, site->is_memory)) ||
        (site->is_memory && analysis->may_be_opaque))
        return true;
    if (groups->scope)
        return false;
    uint64_t levels[HISTORY_EPOCHS] = {0};
    groups_add_levels(levels, analysis->record, site);
    return site->torn || usage->collected.count || usage->aside[RECORD_KEPT].count ||
           usage->aside[RECORD_DAEMON].count ||
           (site->created > 1 && !(usage->ever_aside & 1U << RECORD_RESERVE) &&
            growth_is_possible(levels, record_timeline(analysis->record)->clock));
}

static struct finding finding_for(const struct group *group, enum kind kind, struct total amount)
{
    struct finding finding = group->what;
    finding.kind = kind;
    finding.bytes = amount.bytes;
    finding.count = amount.count;
    if (group->rule && group->rule->effect != EFFECT_ONE_TIME)
        finding.first_requester = group->rule->name;
    return finding;
}

/* The initializer of one of Python's process pools runs once, even if no task ever follows. */
static bool is_in_pool_initializer(const struct stack *stack)
{
    for (size_t i = 0; i < stack->depth; i++) {
        const struct frame *frame = stack->frames[i];
        if (!frame->python || !frame->file ||
            fnmatch("*/@(multiprocessing/pool|concurrent/futures/process).py", frame->file,
                    FNM_EXTMATCH) != 0)
            continue;
        const char *source = source_line(frame->file, frame->line);
        if (source && strstr(source, "initializer("))
            return true;
    }
    return false;
}

/* All 0 unless it grows. A pool's reserve is judged with its pool. */
static struct rate rate_of(const struct analysis *analysis, const struct group *group)
{
    struct growth growth;
    if (group->ever_aside & (1U << RECORD_RESERVE | 1U << RECORD_KEPT) ||
        !growth_find(group->levels, record_timeline(analysis->record)->clock, group->created,
                     &growth) ||
        is_in_pool_initializer(&group->what.stack))
        return (struct rate){0};
    return groups_rate(analysis->record, &growth, group->highest, group->created);
}

static bool has_effect(const struct group *group, enum effect effect)
{
    return group->rule && group->rule->effect == effect;
}

static bool is_one_time(const struct analysis *analysis, const struct group *group)
{
    return has_effect(group, EFFECT_ONE_TIME) && group->alive_in_process <= group->rule->count &&
           analysis->bytes_by_rule[group->rule->index] <= group->rule->bytes;
}

/* A worker that loads a model and then does little work looks like growth, but has stopped. */
static bool was_still_rising(const struct analysis *analysis, const struct group *group)
{

    return record_timeline(analysis->record)->clock <= group->rose_at + 2 * group->longest_pause;
}

/* Returns the bytes that it calls leaked. */
static uint64_t add_left(const struct analysis *analysis, struct group *group, struct rate rate)
{
    bool grows = rate.per_call > 0;
    bool leaked = analysis->groups.scope || analysis->fate == FATE_EXITED ||
                  (analysis->fate == FATE_CUT_SHORT && grows && was_still_rising(analysis, group));
    struct finding alive =
        finding_for(group,
                    !group->is_memory ? KIND_HANDLE
                    : leaked          ? KIND_LEAK
                                      : KIND_LIVE,
                    reports_alive(analysis, group->is_memory) ? group->alive : (struct total){0});
    struct finding torn =
        finding_for(group, group->is_memory ? KIND_LEAK : KIND_HANDLE, group->torn);
    torn.torn_down = torn.count;
    alive.released = alive.count ? group->held : 0;
    /* What was freed is counted with one of the two. */
    torn.created = torn.count + (alive.count ? 0 : group->freed);
    alive.created = alive.count + (alive.count || !torn.count ? group->freed : 0);
    if (!grows && is_one_time(analysis, group)) {
        torn.suppressed_by = group->rule->name;
        alive.suppressed_by = alive.kind == KIND_LIVE ? NULL : group->rule->name;
    }

    uint64_t bytes = torn.bytes + (leaked ? alive.bytes : 0);
    if (bytes && bytes >= group->highest / 2)
        (leaked && alive.count ? &alive : &torn)->rate = rate;
    struct finding *merged = torn.count ? findings_add(analysis->findings, &torn) : NULL;
    group->finding = findings_add(analysis->findings, &alive);
    if (!group->finding)
        group->finding = merged;
    return bytes;
}

static void add_set_aside(const struct analysis *analysis, const struct group *group)
{
    bool exited = analysis->fate == FATE_EXITED;
    struct finding kept = finding_for(group,
                                      !group->is_memory ? KIND_HANDLE
                                      : exited          ? KIND_LEAK
                                                        : KIND_LIVE,
                                      group->aside[RECORD_KEPT]);
    kept.suppressed_by = "gpuleak_keep";
    if (kept.count)
        findings_add(analysis->findings, &kept);

    struct finding stranded = finding_for(group, KIND_LIVE, group->aside[RECORD_DAEMON]);
    stranded.message =
        "a daemon thread still referred to its owner at shutdown, so Python never freed it";
    if (stranded.bytes)
        findings_add(analysis->findings, &stranded);
}

static void add_growth(const struct analysis *analysis, const struct group *group, struct rate rate)
{
    struct finding finding =
        finding_for(group, KIND_GROWTH,
                    group->is_memory ? (struct total){group->highest, group->created}
                                     : (struct total){0, group->highest});
    finding.created = group->created;
    finding.size = 0;
    finding.rate = rate;
    findings_add(analysis->findings, &finding);
}

static void add_garbage(const struct analysis *analysis, const struct group *group)
{
    struct finding finding = finding_for(group, KIND_GC, group->collected);
    finding.created = group->created;
    finding.waited_bytes = group->largest_collection.bytes;
    findings_add(analysis->findings, &finding);
}

static void add_group(const struct analysis *analysis, struct group *group)
{
    struct rate rate = rate_of(analysis, group);
    bool opaque = has_effect(group, EFFECT_OPAQUE);
    if (opaque && analysis->may_be_opaque && !record_has_pool(analysis->record, group->rule->name))
        findings_add_unchecked(analysis->findings,
                               heap_printf("%s has a pool that gpuleak cannot see into. %s",
                                           group->rule->name, group->rule->reason));
    if (opaque || (has_effect(group, EFFECT_CACHE) && !(rate.per_call > 0))) {
        findings_add_cached(analysis->findings, group->alive.bytes);
        group->alive = group->torn = (struct total){0};
    }
    uint64_t leaked = add_left(analysis, group, rate);
    add_set_aside(analysis, group);
    if (rate.per_call > 0 && !(leaked && leaked >= group->highest / 2))
        add_growth(analysis, group, rate);
    if (group->collected.count)
        add_garbage(analysis, group);
}

static void add_link(struct findings *findings, struct symbols *symbols, struct finding *finding,
                     const struct record_link *link)
{
    struct related related = {link->role == RECORD_RETAIN ? ROLE_RETAIN : ROLE_RELEASE};
    if (link->role == RECORD_HOLDER)
        related = groups_describe_related(symbols, ROLE_HOLDER, link->other);
    else
        related.stack = symbols_stack(symbols, link->other);
    related.count = link->count;
    findings_relate(findings, finding, &related);
}

void sites_analyse(struct findings *findings, struct symbols *symbols, uint32_t scope)
{
    const struct record_copy *record = symbols->record;
    struct analysis analysis = {
        {symbols, scope}, findings, record, fate_of(record), rules_suspect_opaque(record)};
    for (const struct record_site *site = NULL; (site = record_next(record, RECORD_SITE, site));)
        findings_add_totals(findings, site->is_memory ? site->created : 0,
                            record->header->peak_bytes);

    groups_make(&analysis.groups, is_wanted);
    for (struct group *group = analysis.groups.first; group; group = group->hh.next)
        if ((group->rule = rules_match(&group->what)))
            analysis.bytes_by_rule[group->rule->index] += group->alive.bytes + group->torn.bytes;
    for (struct group *group = analysis.groups.first; group; group = group->hh.next)
        if (!is_runtimes_own(&group->what))
            add_group(&analysis, group);

    for (const struct record_link *link = NULL; (link = record_next(record, RECORD_LINK, link));) {
        const struct group *group = analysis.groups.by_site[link->site / RECORD_ALIGNMENT];
        if ((int64_t)link->count > 0 && group && group->finding)
            add_link(findings, symbols, group->finding, link);
    }
}
