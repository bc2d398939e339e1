/* Reasons why a run cannot be vouched for, which may arise before its first GPU call. */
#pragma once

#include <stdbool.h>

/* Makes the run unchecked if it uses a GPU at all. Takes the slow-path lock; reason is a constant.
 */
void doubt_raise(const char *symbol, const char *reason);

/* Whether there has been any. Needs the slow-path lock. */
bool doubt_is_raised(void);

/* Writes the doubts so far into a new record. Needs the slow-path lock. */
void doubt_start(void);
