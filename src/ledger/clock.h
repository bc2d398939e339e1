/*
 * The logical clock of the histories. It counts what the program does, not seconds, so that a run
 * gives the same histories however fast it goes. No function takes a lock.
 */
#pragma once

#include "record/format.h"

/* Loading is quick and the loop after it is the run, so a step of a loop counts for more. */
enum clock_weight {
    CLOCK_RISE = 1, /* a creation that takes its site higher than the one before did */
    CLOCK_WORK = 8, /* any other, or a kernel launch */
};

extern struct record_timeline *clock_timeline;

void clock_start(struct record_timeline *timeline);
void clock_tick(enum clock_weight weight);

static inline uint64_t clock_now(void)
{
    return atomic_load_explicit(&clock_timeline->clock, memory_order_relaxed);
}
