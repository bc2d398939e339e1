/*
 * Counters that each thread keeps apart from the others. Threads take lanes in turn, so with more
 * threads than lanes some share one, and a lane outlives its thread.
 */
#pragma once

#include <stdalign.h>
#include <stdatomic.h>
#include <stdint.h>

#include "base/slowpath.h"

enum { LANE_COUNT = 8 };

struct lane {
    alignas(128) _Atomic uint64_t ticks; /* not yet on the clock */
};

extern struct lane lanes[LANE_COUNT];
extern THREAD_LOCAL struct lane *lane_of_thread;

struct lane *lane_take(void);
void lane_reset_all(void);

static inline struct lane *lane_own(void)
{
    return lane_of_thread ? lane_of_thread : lane_take();
}
