/* The histories of a pool's reserve and of how much of that is idle. Called with no lock held. */
#pragma once

#include "record/format.h"

/* Call after the pool has handed out a block. */
void pool_sample(record_ref pool);

/* As event_pool_resized. */
void pool_resized(record_ref pool, int64_t change);
