#include "recorder/pool.h"

#include "ledger/clock.h"
#include "record/writer.h"
#include "stack/stack.h"

/* What happens between samples is not seen, so a level is taken to stand until the next. */
static bool sample(struct history *history, uint64_t level)
{
    history_touch(history, clock_now(), history->latest);
    return history_note(history, level);
}

void pool_sample(record_ref ref)
{
    struct record_pool *pool = record_at(ref);
    sample(&pool->idle, record_pool_idle(pool));
    if (sample(&pool->reserved, pool->reserved_bytes)) {
        pool->growths++;
        pool->grew_at = stack_capture();
    }
}

void pool_resized(record_ref ref, int64_t change)
{
    ((struct record_pool *)record_at(ref))->reserved_bytes += change;
    pool_sample(ref);
}
