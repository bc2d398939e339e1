/*
 * The live resources of this process. The ledger knows no vendor and does no I/O: it turns events
 * into changes of its sites' counters.
 *
 * Every function may be called from any thread, but not from a signal handler that interrupted
 * one. None returns with a lock held.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "record/format.h"

/* Handles are unique only within a space. Each API takes the spaces that it needs. */
enum { LEDGER_SPACES = 32 };

struct ledger_key {
    unsigned space;
    uint64_t handle;
};

struct ledger_creation {
    struct ledger_key key;
    uint64_t bytes;
    uint64_t owner;          /* whose teardown takes it away; 0 for none */
    struct ledger_key holds; /* what it keeps alive; the handle 0 for nothing */
    bool shared;             /* if the handle is already live, this is another reference to it */
};

/* A release between its two halves. It lives on the caller's stack. */
struct ledger_release {
    struct resource *resource;
    uint32_t references;
    bool known; /* the ledger had the handle */
    bool last;  /* the program has no other reference */
};

/* Starts empty, also in a forked child, and keeps the process's totals in header. */
void ledger_start(struct record_header *header);

void ledger_create(const struct ledger_creation *creation, struct record_site *site);
void ledger_retain(struct ledger_key key);

/* A release is begun before the driver is called, because the driver may hand the same handle to
 * another thread before it returns. With all set, it gives up every reference at once. */
void ledger_release_begin(struct ledger_release *release, struct ledger_key key, bool all);
void ledger_release_end(struct ledger_release *release, bool succeeded);

/* The same two halves for an owner's teardown. What it takes away stays a leak unless the program
 * frees it later. Each half visits every live resource. */
void ledger_teardown_begin(uint64_t owner);
void ledger_teardown_end(uint64_t owner, bool succeeded);
