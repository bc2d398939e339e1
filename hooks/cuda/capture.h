/* Stream capture, under which allocations and frees become nodes of a graph. */
#pragma once

#include "cuda/plan.h"

/* The key of the plan that work on this stream goes into, or 0 if it is really done. Asks the
 * driver only while some capture is open. */
uint64_t cuda_capture_on(const struct call *call, CUstream stream);

/* Whether any is open, when a call that seems harmless could invalidate it. */
bool cuda_any_capture(void);
