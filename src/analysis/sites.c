#include "analysis/sites.h"

#include "base/text.h"
#include "symbols/symbols.h"

static const char *text_of(const struct record_copy *record, record_ref ref)
{
    return text_valid(heap_strdup(record_text(record, ref)));
}

static struct process describe_process(const struct record_copy *record, enum ending otherwise)
{
    const struct record_header *header = record->header;
    struct process process = {
        .pid = header->pid, .host = text_of(record, header->host), .ended = otherwise};
    if (header->ending != RECORD_NOT_ENDED)
        process.ended = ENDED_EXIT;
    else if (record->in_use)
        process.ended = ENDED_RUNNING;

    const struct record_text *command = record_entry(record, header->command);
    for (size_t at = 0; command && sizeof *command + at < command->entry.size;
         at += strlen(command->bytes + at) + 1)
        HEAP_APPEND(process.command, process.word_count,
                    text_valid(heap_strdup(command->bytes + at)));
    return process;
}

static void add_notes(struct findings *findings, const struct record_copy *record)
{
    static const struct {
        enum record_gap gap;
        const char *message;
    } gaps[] = {
        {RECORD_GAP_NO_SPACE,
         "a record is incomplete: its file could not grow, because the disk is full, "
         "a size limit is reached or the file was removed"},
        {RECORD_GAP_NO_MEMORY, "a record is incomplete: gpuleak ran out of memory"},
        {RECORD_GAP_REENTERED, "a record is incomplete: a signal handler made a GPU call while "
                               "another was being recorded"},
    };
    for (size_t i = 0; i < sizeof gaps / sizeof gaps[0]; i++)
        if (record->header->gaps & gaps[i].gap)
            findings_add_unchecked(findings, gaps[i].message);

    for (const struct record_note *note = NULL; (note = record_next(record, RECORD_NOTE, note));)
        if (note->text)
            (note->unchecked ? findings_add_unchecked
                             : findings_add_remark)(findings, record_text(record, note->text));
}

/* The counters of a running process can be a call apart. */
static uint64_t alive(const struct record_site *site)
{
    return site->created > site->freed + site->torn ? site->created - site->freed - site->torn : 0;
}

/* The CUDA runtime keeps the primary context for the life of the process, and offers no call to
 * release it. It calls the driver from its own module or, linked statically, under these names. */
static bool is_runtime_context(const struct finding *finding)
{
    if (!finding->call || strcmp(finding->call, "cuDevicePrimaryCtxRetain") != 0 ||
        !finding->stack.depth)
        return false;
    return finding->stack.frames[0]->role == FRAME_VENDOR;
}

static struct finding describe_site(struct symbols *symbols, const struct record_site *site)
{
    const struct record_copy *record = symbols->record;
    bool exited = record->header->ending == RECORD_EXITED;
    return (struct finding){
        .kind = !site->is_memory ? KIND_HANDLE
                : exited         ? KIND_LEAK
                                 : KIND_LIVE,
        .api = text_of(record, site->api),
        .call = text_of(record, site->call),
        .resource = text_of(record, site->resource),
        .description = text_of(record, site->description),
        .device = site->device,
        .stack = symbols_stack(symbols, site->stack),
        .size = site->sizes_differ || site->first_size > INT64_MAX ? 0 : site->first_size,
        .created = site->created};
}

static void add_site(struct findings *findings, struct symbols *symbols,
                     const struct record_site *site)
{
    struct finding held = describe_site(symbols, site), torn = held;
    held.count = alive(site);
    held.bytes = site->live_bytes;
    torn.count = torn.torn_down = site->torn;
    torn.bytes = site->torn_bytes;
    torn.kind = site->is_memory ? KIND_LEAK : KIND_HANDLE;
    if (torn.kind == held.kind) {
        held.count += torn.count;
        held.bytes += torn.bytes;
        held.torn_down = torn.torn_down;
    } else {
        findings_add(findings, &torn);
    }
    if (!is_runtime_context(&held))
        findings_add(findings, &held);
}

/* Whether a handle is still open matters only once the program has cleaned up. */
static bool has_finding(const struct record_copy *record, const struct record_site *site)
{
    return site->torn ||
           (alive(site) && (site->is_memory || record->header->ending == RECORD_EXITED));
}

void sites_analyse(struct findings *findings, const struct record_copy *record,
                   enum ending otherwise)
{
    HEAP_APPEND(findings->processes, findings->process_count, describe_process(record, otherwise));
    add_notes(findings, record);

    struct symbols symbols = {.record = record};
    bool *call_has_finding = HEAP_NEW(bool, record->size / RECORD_ALIGNMENT);
    const struct record_site *site = NULL;
    while ((site = record_next(record, RECORD_SITE, site))) {
        findings_add_totals(findings, site->is_memory ? site->created : 0,
                            record->header->peak_bytes);
        if (!has_finding(record, site))
            continue;
        add_site(findings, &symbols, site);
        call_has_finding[site->call / RECORD_ALIGNMENT] = true;
    }
    /* A site that freed everything may be another path to the line of a finding. */
    while ((site = record_next(record, RECORD_SITE, site)))
        if (call_has_finding[site->call / RECORD_ALIGNMENT] && !has_finding(record, site))
            add_site(findings, &symbols, site);

    for (size_t i = 0; i < symbols.problem_count; i++)
        findings_add_remark(findings, symbols.problems[i]);
}
