#include "analysis/sites.h"

#include <fnmatch.h>

/* The counters of a running process can be a call apart. */
static uint64_t alive(const struct record_site *site)
{
    return site->created > site->freed + site->torn ? site->created - site->freed - site->torn : 0;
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

struct finding sites_describe(struct symbols *symbols, const struct record_site *site)
{
    const struct record_copy *record = symbols->record;
    return (struct finding){.api = symbols_text(record, site->api),
                            .call = symbols_text(record, site->call),
                            .resource = symbols_text(record, site->resource),
                            .description = symbols_text(record, site->description),
                            .device = site->device,
                            .stack = symbols_stack(symbols, site->stack)};
}

struct related sites_describe_related(struct symbols *symbols, enum role role, record_ref site)
{
    struct finding described = sites_describe(symbols, record_entry(symbols->record, site));
    return (struct related){role, described.call, described.description, described.stack};
}

/* Returns the finding for what is still alive, if there is one. */
static struct finding *add_site(struct findings *findings, struct symbols *symbols,
                                const struct record_site *site, bool with_alive)
{
    bool exited = symbols->record->header->ending == RECORD_EXITED;
    struct finding held = sites_describe(symbols, site), torn = held;
    if (is_runtimes_own(&held))
        return NULL;
    held.kind = !site->is_memory ? KIND_HANDLE : exited ? KIND_LEAK : KIND_LIVE;
    torn.kind = site->is_memory ? KIND_LEAK : KIND_HANDLE;
    held.size = torn.size =
        site->sizes_differ || site->first_size > INT64_MAX ? 0 : site->first_size;
    torn.count = torn.torn_down = site->torn;
    torn.bytes = site->torn_bytes;
    if (with_alive) {
        held.count = alive(site);
        held.bytes = site->live_bytes;
        held.released = site->held;
    }
    /* What was freed is counted with one of the two. */
    torn.created = torn.count + (held.count ? 0 : site->freed);
    held.created = held.count + (held.count || !torn.count ? site->freed : 0);
    if (torn.count)
        findings_add(findings, &torn);
    return findings_add(findings, &held);
}

/* Open handles say nothing about a process that was cut short before its clean-up. */
static bool reports_alive(const struct record_copy *record, const struct record_site *site)
{
    return alive(site) && (site->is_memory || record->header->ending == RECORD_EXITED ||
                           (record->in_use && record->header->ending == RECORD_NOT_ENDED &&
                            !record->header->execs));
}

static size_t index_of(const struct record_copy *record, const void *entry)
{
    return (size_t)((const char *)entry - (const char *)record->header) / RECORD_ALIGNMENT;
}

static void add_link(struct findings *findings, struct symbols *symbols, struct finding *finding,
                     const struct record_link *link)
{
    struct related related = {link->role == RECORD_RETAIN ? ROLE_RETAIN : ROLE_RELEASE};
    if (link->role == RECORD_HOLDER)
        related = sites_describe_related(symbols, ROLE_HOLDER, link->other);
    else
        related.stack = symbols_stack(symbols, link->other);
    related.count = link->count;
    findings_relate(findings, finding, &related);
}

void sites_analyse(struct findings *findings, struct symbols *symbols)
{
    const struct record_copy *record = symbols->record;
    /* Both are sparse, by the position of an entry. */
    bool *call_has_finding = HEAP_NEW(bool, record->size / RECORD_ALIGNMENT);
    struct finding **finding_of = HEAP_NEW(struct finding *, record->size / RECORD_ALIGNMENT);

    const struct record_site *site = NULL;
    while ((site = record_next(record, RECORD_SITE, site))) {
        findings_add_totals(findings, site->is_memory ? site->created : 0,
                            record->header->peak_bytes);
        if (!site->torn && !reports_alive(record, site))
            continue;
        finding_of[index_of(record, site)] =
            add_site(findings, symbols, site, reports_alive(record, site));
        call_has_finding[site->call / RECORD_ALIGNMENT] = true;
    }
    /* A site that freed everything may be another path to the line of a finding. */
    while ((site = record_next(record, RECORD_SITE, site)))
        if (call_has_finding[site->call / RECORD_ALIGNMENT] && !site->torn && !alive(site))
            add_site(findings, symbols, site, false);

    for (const struct record_link *link = NULL; (link = record_next(record, RECORD_LINK, link));)
        if ((int64_t)link->count > 0 && finding_of[link->site / RECORD_ALIGNMENT])
            add_link(findings, symbols, finding_of[link->site / RECORD_ALIGNMENT], link);
}
