#include "analysis/findings.h"

#include "base/hash.h"
#include "base/text.h"

/* Sums stay within what JSON readers take as an integer, whatever a damaged input claims. */
static void add(uint64_t *total, uint64_t amount)
{
    if (__builtin_add_overflow(*total, amount, total) || *total > INT64_MAX)
        *total = INT64_MAX;
}

static void raise_to(uint64_t *peak, uint64_t level)
{
    if (level > *peak)
        *peak = level > INT64_MAX ? INT64_MAX : level;
}

void total_add(struct total *total, struct total amount)
{
    add(&total->bytes, amount.bytes);
    add(&total->count, amount.count);
    total->sites++;
}

/* What was live in one report keeps its id when it has leaked in the next. */
static uint64_t hash_what(const struct finding *finding)
{
    uint64_t hash =
        hash_text(HASH_SEED, kind_name(finding->kind == KIND_LIVE ? KIND_LEAK : finding->kind));
    hash = hash_text(hash_text(hash, finding->api), finding->call);
    return hash_text(hash, finding->resource);
}

uint64_t findings_site_hash(const struct finding *finding)
{
    uint64_t hash = hash_text(hash_text(hash_what(finding), finding->message), finding->pool);
    hash = hash_pair(hash_text(hash, finding->suppressed_by), stack_site_hash(&finding->stack));
    return hash_pair(hash, (uint64_t)finding->device * KIND_COUNT + finding->kind);
}

static void merge_rate(struct rate *known, struct rate rate)
{
    known->per_second += rate.per_second;
    if (rate.per_call > known->per_call)
        known->per_call = rate.per_call;
}

struct finding *findings_add(struct findings *findings, const struct finding *finding)
{
    uint64_t what = hash_what(finding), site = findings_site_hash(finding);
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
        known->waited_bytes = 0;
        known->rate = (struct rate){0};
        known->site_hash = site;
        known->id = stack_name_hash(&finding->stack,
                                    finding->call ? what : hash_text(what, finding->message));
        HASH_ADD(hh, findings->by_site, site_hash, sizeof site, known);
        HEAP_APPEND(findings->all, findings->count, known);
    }
    if (finding->count && known->size != finding->size)
        known->size = 0;
    bool is_incident =
        finding->kind == KIND_MISUSE || finding->kind == KIND_OOM || finding->kind == KIND_POOL;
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
    raise_to(&known->waited_bytes, finding->waited_bytes);
    merge_rate(&known->rate, finding->rate);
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
    raise_to(&findings->peak_bytes, peak_bytes);
}

void findings_add_cached(struct findings *findings, uint64_t bytes)
{
    add(&findings->cached_bytes, bytes);
}

static uint64_t pool_key(const char *name, int device)
{
    return hash_pair(hash_text(HASH_SEED, name), (uint64_t)device);
}

const struct pool *findings_pool(const struct findings *findings, const char *name, int device)
{
    uint64_t key = pool_key(name, device);
    struct pool *pool;
    HASH_FIND(hh, findings->pools, &key, sizeof key, pool);
    return pool;
}

void findings_add_pool(struct findings *findings, const struct pool *pool)
{
    struct pool *known = (struct pool *)findings_pool(findings, pool->name, pool->device);
    if (!known) {
        known = HEAP_NEW(struct pool, 1);
        *known = (struct pool){pool->name, pool->device, .key = pool_key(pool->name, pool->device)};
        HASH_ADD(hh, findings->pools, key, sizeof known->key, known);
    }
    add(&known->reserved_bytes, pool->reserved_bytes);
    add(&known->used_bytes, pool->used_bytes);
    raise_to(&known->peak_reserved_bytes, pool->peak_reserved_bytes);
    raise_to(&known->peak_used_bytes, pool->peak_used_bytes);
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

static void sort(struct finding **list, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (list[i]->related_count)
            qsort(list[i]->related, list[i]->related_count, sizeof(struct related *),
                  largest_first);
    if (count)
        qsort(list, count, sizeof(struct finding *), worst_first);
}

static void set_suppressed_apart(struct findings *findings)
{
    size_t kept = 0;
    for (size_t i = 0; i < findings->count; i++) {
        struct finding *finding = findings->all[i];
        if (finding->suppressed_by)
            HEAP_APPEND(findings->suppressed, findings->suppressed_count, finding);
        else
            findings->all[kept++] = finding;
        if (finding->suppressed_by && (finding->kind == KIND_LEAK || finding->kind == KIND_LIVE))
            add(&findings->suppressed_bytes, finding->bytes);
    }
    findings->count = kept;
}

static bool fails(const struct finding *finding, unsigned fail_on, bool leaks_allowed)
{
    /* A leak that grew stands for its growth as well. */
    if (finding->kind == KIND_LEAK && finding->rate.per_call > 0 && fail_on >> KIND_GROWTH & 1)
        return true;
    return fail_on >> finding->kind & 1 && !(finding->kind == KIND_LEAK && leaks_allowed);
}

void findings_conclude(struct findings *findings, const struct options *options)
{
    set_suppressed_apart(findings);
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = findings->all[i];
        total_add(&findings->totals[finding->kind], (struct total){finding->bytes, finding->count});
    }
    findings->max_leak = options->max_leak;
    bool leaks_allowed = findings->totals[KIND_LEAK].bytes <= options->max_leak;
    for (size_t i = 0; i < findings->count; i++) {
        findings->all[i]->fails = fails(findings->all[i], options->fail_on, leaks_allowed);
        findings->failed |= findings->all[i]->fails;
    }
    sort(findings->all, findings->count);
    sort(findings->suppressed, findings->suppressed_count);
}
