#include "recorder/entries.h"

#include "base/arena.h"
#include "base/memo.h"
#include "base/slowpath.h"
#include "record/writer.h"

static struct memo sites, links, incidents;

static struct site_list {
    record_ref site;
    struct site_list *next;
} * memory_sites;

void entries_forget(void)
{
    memo_clear(&sites);
    memo_clear(&links);
    memo_clear(&incidents);
    memory_sites = NULL;
}

/* Also for the addresses of constants: all lie in this library, so their low halves differ. */
static uint64_t pack(uint64_t high, uint64_t low)
{
    return high << 32 | (uint32_t)low;
}

static inline record_ref find_or_add(struct memo *memo, uint64_t first, uint64_t second,
                                     record_ref (*add)(const void *), const void *wanted)
{
    record_ref ref = (record_ref)memo_get(memo, first, second);
    if (ref)
        return ref;
    slowpath_enter();
    ref = (record_ref)memo_get(memo, first, second);
    if (!ref && (ref = add(wanted)))
        memo_put(memo, first, second, ref);
    slowpath_leave();
    return ref;
}

struct wanted_site {
    const struct creation *creation;
    record_ref stack;
};

static record_ref add_site(const void *data)
{
    const struct wanted_site *wanted = data;
    const struct creation *creation = wanted->creation;
    const struct resource_type *type = creation->type;
    bool is_memory = type->nature != TYPE_HANDLE;
    struct record_site site = {.entry = {RECORD_SITE, sizeof site},
                               .stack = wanted->stack,
                               .api = record_intern_text(type->api),
                               .call = record_intern_text(creation->call),
                               .resource = record_intern_text(type->name),
                               .description = record_intern_text(type->description),
                               .device = creation->device,
                               .is_memory = is_memory,
                               .first_size = is_memory ? creation->bytes : 0};
    record_ref ref = record_add(&site.entry);
    struct site_list *item = ref && is_memory ? arena_alloc(sizeof *item) : NULL;
    if (item) {
        *item = (struct site_list){ref, memory_sites};
        memory_sites = item;
    }
    return ref;
}

record_ref entries_site(const struct creation *creation, record_ref stack)
{
    return find_or_add(&sites, pack(stack, creation->device),
                       pack((uintptr_t)creation->call, (uintptr_t)creation->type), add_site,
                       &(struct wanted_site){creation, stack});
}

void entries_each_memory_site(void (*visit)(record_ref site, void *data), void *data)
{
    for (const struct site_list *item = memory_sites; item; item = item->next)
        visit(item->site, data);
}

static record_ref add_link(const void *link)
{
    return record_add(link);
}

record_ref entries_link(record_ref site, enum record_role role, record_ref other)
{
    struct record_link link = {{RECORD_LINK, sizeof link}, site, role, other};
    return find_or_add(&links, pack(site, other), role, add_link, &link);
}

struct wanted_incident {
    const char *api, *call;
    const struct record_incident *fields;
};

static record_ref add_incident(const void *data)
{
    static union {
        struct record_incident incident;
        char room[sizeof(struct record_incident) +
                  RECORD_MAX_HOLDERS * sizeof(struct record_holder)];
    } buffer;
    const struct wanted_incident *wanted = data;
    struct record_incident *incident = memcpy(&buffer, wanted->fields, sizeof *incident);
    incident->entry.type = RECORD_INCIDENT;
    incident->entry.size =
        incident->problem == RECORD_OUT_OF_MEMORY ? sizeof buffer : sizeof *incident;
    incident->api = record_intern_text(wanted->api);
    incident->call = record_intern_text(wanted->call);
    return record_add(&incident->entry);
}

struct record_incident *entries_incident(const char *api, const char *call,
                                         const struct record_incident *wanted)
{
    /* References are aligned, which leaves room for the problem. */
    _Static_assert((int)RECORD_PROBLEM_COUNT <= (int)RECORD_ALIGNMENT,
                   "problems must fit below a reference");
    record_ref ref = find_or_add(&incidents, pack(wanted->stack | wanted->problem, wanted->site),
                                 pack((uintptr_t)call, wanted->first_free), add_incident,
                                 &(struct wanted_incident){api, call, wanted});
    return ref ? record_at(ref) : NULL;
}
