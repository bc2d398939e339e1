/* The scopes of gpuleak.h. */
#pragma once

/* In a forked child. */
void scope_forget(void);

/* Set by a constructor in hooks/. Wakes the recorder if a GPU is in use though no call was seen. */
extern void (*scope_check_for_unseen_use)(void);
