/* Decides whether a history is of something that kept rising. */
#pragma once

#include <stddef.h>

#include "record/history.h"

/* The epochs over which it rose, and the levels there. */
struct growth {
    size_t first, last;
    uint64_t from, to;
};

/* levels run up to the epoch of now; steps is how often the level could have risen. */
bool growth_find(const uint64_t *levels, uint64_t now, uint64_t steps, struct growth *growth);
