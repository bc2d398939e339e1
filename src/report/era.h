/* Tells a file that this run wrote from one that an earlier run left. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

/* When the process began or, if its parents have gpuleak preloaded too, the first of those. */
int64_t era_start(int pid);

/* False for the start 0. */
bool era_includes(int64_t start, struct timespec modified);

/* Waits until any run that starts afterwards will see what was written so far as older. */
void era_close(void);
