/* numba queues its frees, and drops the queue at exit. */
#pragma once

/* Sets aside what is in the queue now. Needs the GIL, and runs no Python code. */
void numba_note_queue(void);
