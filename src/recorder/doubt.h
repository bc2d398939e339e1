/* Reasons why a run cannot be vouched for, which may arise before its first GPU call. */
#pragma once

/* Makes the run unchecked if it uses a GPU at all. Takes the slow-path lock; reason is a constant.
 */
void doubt_raise(const char *symbol, const char *reason);

/* Writes the doubts so far into a new record. Needs the slow-path lock. */
void doubt_start(void);
