#include "analysis/findings.h"

#include "base/hash.h"
#include "base/text.h"

/* Sums stay within what JSON readers take as an integer, whatever a damaged input claims. */
static void add(uint64_t *total, uint64_t amount)
{
    if (__builtin_add_overflow(*total, amount, total) || *total > INT64_MAX)
        *total = INT64_MAX;
}

/* What was live in one report keeps its id when it has leaked in the next. */
static uint64_t hash_what(const struct finding *finding)
{
    uint64_t hash =
        hash_text(HASH_SEED, kind_name(finding->kind == KIND_LIVE ? KIND_LEAK : finding->kind));
    hash = hash_text(hash_text(hash, finding->api), finding->call);
    return hash_text(hash, finding->resource);
}

void findings_add(struct findings *findings, const struct finding *finding)
{
    uint64_t what = hash_what(finding);
    uint64_t site = hash_pair(hash_text(what, finding->message), stack_site_hash(&finding->stack));
    site = hash_pair(site, (uint64_t)finding->device * KIND_COUNT + finding->kind);

    struct finding *known;
    for (;; site++) {
        HASH_FIND(hh, findings->by_site, &site, sizeof site, known);
        if (!known || stack_same_site(&known->stack, &finding->stack))
            break;
    }
    if (!known && !finding->count)
        return;
    if (!known) {
        known = HEAP_NEW(struct finding, 1);
        *known = *finding;
        known->bytes = known->count = known->created = known->torn_down = 0;
        known->site_hash = site;
        known->id = stack_name_hash(&finding->stack,
                                    finding->call ? what : hash_text(what, finding->message));
        HASH_ADD(hh, findings->by_site, site_hash, sizeof site, known);
        HEAP_APPEND(findings->all, findings->count, known);
    }
    if (finding->count && known->size != finding->size)
        known->size = 0;
    add(&known->bytes, finding->bytes);
    add(&known->count, finding->count);
    add(&known->created, finding->created);
    add(&known->torn_down, finding->torn_down);
}

void findings_add_unchecked(struct findings *findings, const char *message)
{
    findings_add(findings, &(struct finding){.kind = KIND_UNCHECKED,
                                             .message = text_valid(heap_strdup(message)),
                                             .device = RECORD_NO_DEVICE,
                                             .count = 1});
}

void findings_add_remark(struct findings *findings, const char *remark)
{
    enum { MAX_REMARKS = 100 };
    remark = text_valid(heap_strdup(remark));
    for (size_t i = 0; i < findings->remark_count; i++)
        if (strcmp(findings->remarks[i], remark) == 0)
            return;
    if (findings->remark_count < MAX_REMARKS)
        HEAP_APPEND(findings->remarks, findings->remark_count, remark);
}

void findings_add_totals(struct findings *findings, uint64_t allocations, uint64_t peak_bytes)
{
    add(&findings->allocations, allocations);
    if (peak_bytes > findings->peak_bytes)
        findings->peak_bytes = peak_bytes > INT64_MAX ? INT64_MAX : peak_bytes;
}

static int worst_first(const void *left, const void *right)
{
    const struct finding *a = *(struct finding *const *)left, *b = *(struct finding *const *)right;
    const uint64_t order[][2] = {{b->fails, a->fails}, {a->kind, b->kind},
                                 {b->bytes, a->bytes}, {b->count, a->count},
                                 {a->id, b->id},       {a->site_hash, b->site_hash}};
    for (size_t i = 0; i < sizeof order / sizeof order[0]; i++)
        if (order[i][0] != order[i][1])
            return order[i][0] < order[i][1] ? -1 : 1;
    return 0;
}

void findings_conclude(struct findings *findings, const struct options *options)
{
    for (size_t i = 0; i < findings->count; i++) {
        struct total *total = &findings->totals[findings->all[i]->kind];
        add(&total->bytes, findings->all[i]->bytes);
        add(&total->count, findings->all[i]->count);
        total->sites++;
    }
    findings->max_leak = options->max_leak;
    bool leaks_allowed = findings->totals[KIND_LEAK].bytes <= options->max_leak;
    for (size_t i = 0; i < findings->count; i++) {
        struct finding *finding = findings->all[i];
        finding->fails =
            options->fail_on >> finding->kind & 1 && !(finding->kind == KIND_LEAK && leaks_allowed);
        findings->failed |= finding->fails;
    }
    if (findings->count)
        qsort(findings->all, findings->count, sizeof(struct finding *), worst_first);
}
