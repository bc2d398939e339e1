/*
 * The logical clock of the histories. It counts what the program does, not seconds, so that a run
 * gives the same histories however fast it goes. No function takes a lock.
 */
#pragma once

#include "ledger/lane.h"
#include "record/format.h"

/* Loading is quick and the loop after it is the run, so a step of a loop counts for more. */
enum clock_weight {
    CLOCK_RISE = 1, /* a creation that takes its site higher than the one before did */
    CLOCK_WORK = 8, /* any other, or a kernel launch */
};

extern struct record_timeline *clock_timeline;

void clock_start(struct record_timeline *timeline);
void clock_advance(uint64_t ticks);

static inline uint64_t clock_now(void)
{
    return atomic_load_explicit(&clock_timeline->clock, memory_order_relaxed);
}

static inline void clock_tick(struct lane *lane, enum clock_weight weight)
{
    /* Ticks are passed on in batches of this share of the run, so that threads seldom meet. */
    enum { BATCHES = 1024 };
    uint64_t ticks = atomic_load_explicit(&lane->ticks, memory_order_relaxed) + weight;
    bool due = ticks > clock_now() / BATCHES;
    atomic_store_explicit(&lane->ticks, due ? 0 : ticks, memory_order_relaxed);
    if (due)
        clock_advance(ticks);
}
