#include "ledger/clock.h"

#include <time.h>

#include "ledger/lane.h"

/* Ticks are passed on in batches of this share of the run, so that threads seldom meet. */
enum { BATCHES = 1024 };

struct record_timeline *clock_timeline;
static uint64_t started;

static uint64_t nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

void clock_start(struct record_timeline *timeline)
{
    clock_timeline = timeline;
    started = nanoseconds();
    history_advance(&timeline->nanoseconds, 0, 0);
}

void clock_tick(enum clock_weight weight)
{
    struct lane *lane = lane_own();
    uint64_t ticks = atomic_load_explicit(&lane->ticks, memory_order_relaxed) + weight;
    bool due = ticks > clock_now() / BATCHES;
    atomic_store_explicit(&lane->ticks, due ? 0 : ticks, memory_order_relaxed);
    if (!due)
        return;
    uint64_t now = atomic_fetch_add(&clock_timeline->clock, ticks) + ticks;
    if (now >= clock_timeline->nanoseconds.until)
        history_advance(&clock_timeline->nanoseconds, now, nanoseconds() - started);
}
