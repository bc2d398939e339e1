#include "recorder/events.h"

#include <errno.h>

#include "base/memo.h"
#include "base/slowpath.h"
#include "record/writer.h"
#include "stack/stack.h"

static struct memo sites;
static THREAD_LOCAL bool busy;
static THREAD_LOCAL int saved_error;

void events_start(void)
{
    memo_clear(&sites);
    ledger_start(record);
}

/* False in a signal handler that interrupted an event, whose locks would never come free, and in
 * a child that was forked in the middle of a driver call. */
static inline bool enter(void)
{
    if (!record)
        return false;
    if (busy) {
        record_gap(RECORD_GAP_REENTERED);
        return false;
    }
    busy = true;
    atomic_signal_fence(memory_order_seq_cst);
    saved_error = errno;
    return true;
}

static inline void leave(void)
{
    errno = saved_error;
    atomic_signal_fence(memory_order_seq_cst);
    busy = false;
}

static record_ref add_site(const struct creation *creation, record_ref stack)
{
    const struct resource_type *type = creation->type;
    struct record_site site = {.entry = {RECORD_SITE, sizeof site},
                               .stack = stack,
                               .api = record_intern_text(type->api),
                               .call = record_intern_text(creation->call),
                               .resource = record_intern_text(type->name),
                               .description = record_intern_text(type->description),
                               .device = creation->device,
                               .is_memory = type->is_memory,
                               .first_size = creation->bytes};
    return record_add(&site.entry);
}

static struct record_site *site_of(const struct creation *creation)
{
    record_ref stack = stack_capture();
    /* Both constants lie in this library, so the low halves of their addresses tell them apart. */
    uint64_t where = (uint64_t)stack << 32 | (uint32_t)creation->device;
    uint64_t what = (uintptr_t)creation->call << 32 | (uint32_t)(uintptr_t)creation->type;
    record_ref site = (record_ref)memo_get(&sites, where, what);
    if (!site) {
        slowpath_enter();
        site = (record_ref)memo_get(&sites, where, what);
        if (!site && (site = add_site(creation, stack)))
            memo_put(&sites, where, what, site);
        slowpath_leave();
    }
    return site ? record_at(site) : NULL;
}

void event_create(const struct creation *creation)
{
    if (!creation->handle || !enter())
        return;
    struct record_site *site = site_of(creation);
    if (site)
        ledger_create(&(struct ledger_creation){.key = {creation->type->space, creation->handle},
                                                .bytes = creation->bytes,
                                                .owner = creation->owner,
                                                .holds = creation->holds,
                                                .shared = creation->shared},
                      site);
    leave();
}

void event_retain(struct ledger_key key)
{
    if (!enter())
        return;
    ledger_retain(key);
    leave();
}

void event_release_begin(struct ledger_release *release, struct ledger_key key, bool all)
{
    *release = (struct ledger_release){0};
    if (!enter())
        return;
    ledger_release_begin(release, key, all);
    leave();
}

void event_release_end(struct ledger_release *release, bool succeeded)
{
    if (!enter())
        return;
    ledger_release_end(release, succeeded);
    leave();
}

void event_teardown_begin(uint64_t owner)
{
    if (!owner || !enter())
        return;
    ledger_teardown_begin(owner);
    leave();
}

void event_teardown_end(uint64_t owner, bool succeeded)
{
    if (!owner || !enter())
        return;
    ledger_teardown_end(owner, succeeded);
    leave();
}

void event_unchecked(const char *call, const char *reason)
{
    if (record)
        record_note(true, "%s %s", call, reason);
}
