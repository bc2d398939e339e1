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

struct finding *findings_add(struct findings *findings, const struct finding *finding)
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
        return NULL;
    if (!known) {
        known = HEAP_NEW(struct finding, 1);
        *known = *finding;
        known->bytes = known->count = known->created = known->torn_down = known->released = 0;
        known->site_hash = site;
        known->id = stack_name_hash(&finding->stack,
                                    finding->call ? what : hash_text(what, finding->message));
        HASH_ADD(hh, findings->by_site, site_hash, sizeof site, known);
        HEAP_APPEND(findings->all, findings->count, known);
    }
    if (finding->count && known->size != finding->size)
        known->size = 0;
    bool is_incident = finding->kind == KIND_MISUSE || finding->kind == KIND_OOM;
    if (is_incident && finding->bytes > known->bytes)
        known->bytes = 0;
    if (!is_incident || !known->bytes)
        add(&known->bytes, finding->bytes);
    /* An out-of-memory shows one moment: the fullest, whose holders the caller now adds. */
    if (finding->held_bytes > known->held_bytes) {
        known->held_bytes = finding->held_bytes;
        known->related = NULL;
        known->related_count = 0;
    }
    add(&known->count, finding->count);
    add(&known->created, finding->created);
    add(&known->torn_down, finding->torn_down);
    add(&known->released, finding->released);
    return known;
}

struct related_index {
    uint64_t key;
    struct related related;
    UT_hash_handle hh;
};

void findings_relate(struct findings *findings, struct finding *finding,
                     const struct related *related)
{
    uint64_t key = hash_pair(hash_text(finding->site_hash + related->role, related->call),
                             stack_site_hash(&related->stack));
    key = hash_pair(hash_text(key, related->description), finding->held_bytes);
    struct related_index *known;
    HASH_FIND(hh, findings->related_by_site, &key, sizeof key, known);
    if (!known) {
        known = HEAP_NEW(struct related_index, 1);
        *known = (struct related_index){
            key, {related->role, related->call, related->description, related->stack}};
        HASH_ADD(hh, findings->related_by_site, key, sizeof key, known);
        HEAP_APPEND(finding->related, finding->related_count, &known->related);
    }
    add(&known->related.count, related->count);
    add(&known->related.bytes, related->bytes);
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

/* Compares by the first pair that differs. */
static int in_order(const uint64_t (*pairs)[2], size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (pairs[i][0] != pairs[i][1])
            return pairs[i][0] < pairs[i][1] ? -1 : 1;
    return 0;
}

static int worst_first(const void *left, const void *right)
{
    const struct finding *a = *(struct finding *const *)left, *b = *(struct finding *const *)right;
    const uint64_t pairs[][2] = {{b->fails, a->fails}, {a->kind, b->kind},
                                 {b->bytes, a->bytes}, {b->count, a->count},
                                 {a->id, b->id},       {a->site_hash, b->site_hash}};
    return in_order(pairs, sizeof pairs / sizeof pairs[0]);
}

static int largest_first(const void *left, const void *right)
{
    const struct related *a = *(struct related *const *)left, *b = *(struct related *const *)right;
    const uint64_t pairs[][2] = {{a->role, b->role}, {b->bytes, a->bytes}, {b->count, a->count}};
    int order = in_order(pairs, sizeof pairs / sizeof pairs[0]);
    return order ? order
                 : in_order((const uint64_t[][2]){{stack_site_hash(&a->stack),
                                                   stack_site_hash(&b->stack)}},
                            1);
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
        if (finding->related_count)
            qsort(finding->related, finding->related_count, sizeof(struct related *),
                  largest_first);
    }
    if (findings->count)
        qsort(findings->all, findings->count, sizeof(struct finding *), worst_first);
}
