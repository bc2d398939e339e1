#include "ledger/lane.h"

#include <string.h>

struct lane lanes[LANE_COUNT];
THREAD_LOCAL struct lane *lane_of_thread;

struct lane *lane_take(void)
{
    static atomic_uint taken;
    return lane_of_thread = &lanes[taken++ % LANE_COUNT];
}

void lane_reset_all(void)
{
    memset(lanes, 0, sizeof lanes);
}
