/* The frameworks' own switches for their pools. For both programs. */
#pragma once

/* Sets them in this process's environment. */
void switches_turn_pools_off(void);
