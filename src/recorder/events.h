/*
 * What hooks tell the recorder, in terms that name no vendor.
 *
 * Call these only after recorder_wake returned true, with no lock held. They keep errno, and
 * return with no lock held, so a driver call may come between a begin and its end.
 */
#pragma once

#include "ledger/ledger.h"

/* A kind of thing that can leak. Hooks define these as constants. */
struct resource_type {
    const char *api, *name; /* as in the JSON report */
    const char *description;
    unsigned space;
    bool is_memory; /* else a handle of no known size */
};

struct creation {
    const char *call; /* a constant, told apart by its address */
    const struct resource_type *type;
    int device; /* or RECORD_NO_DEVICE */
    uint64_t handle, bytes;
    uint64_t owner; /* these three as in ledger_creation */
    struct ledger_key holds;
    bool shared;
};

void event_create(const struct creation *creation);
void event_retain(struct ledger_key key);
void event_release_begin(struct ledger_release *release, struct ledger_key key, bool all);
void event_release_end(struct ledger_release *release, bool succeeded);
void event_teardown_begin(uint64_t owner);
void event_teardown_end(uint64_t owner, bool succeeded);

/* Something happened that gpuleak cannot follow, so the run must not pass. */
void event_unchecked(const char *call, const char *reason);

/* For a new record. Needs the slow-path lock. */
void events_start(void);
