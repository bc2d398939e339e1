/* Captures the calling thread's stack and stores each distinct one once. */
#pragma once

#include "record/format.h"

/* Native and Python frames in call order, without gpuleak's own; 0 if the record is full.
 * May call dlopen, so no lock may be held. A stack seen before costs no lock. */
record_ref stack_capture(void);

/* For a new record. Needs the slow-path lock. */
void stack_start(void);
