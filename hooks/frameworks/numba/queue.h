/* numba queues its frees, and drops the queue at exit. */
#pragma once

/* If numba has been imported, has each free noted from the moment that it is queued. Quick, so it
 * can be tried at any chance. Needs the GIL. */
void numba_watch_queue(void);
