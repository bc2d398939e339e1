/* Allocations that failed for lack of memory. Called with no lock held. */
#pragma once

#include "recorder/events.h"

/* Records the failure, and who holds memory now. */
void oom_failed(const struct creation *creation, record_ref site);

/* The calling thread got that many bytes. If its last attempts were for the same, it has retried.
 */
void oom_succeeded(uint64_t bytes);
