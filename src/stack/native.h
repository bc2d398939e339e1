/* Tells native stacks apart quickly, by replaying the rules that libunwind gave for each frame. */
#pragma once

#include "stack/unwinder.h"

/* A value that is equal only for equal stacks, or 0 if this stack has none and must be listed
 * every time. Takes the slow-path lock only at a frame that is new on this path. */
uintptr_t native_identify(void);

/* The caller's frames. Needs the slow-path lock. */
void native_list(struct native_stack *stack);

/* Drops all that was learnt, because code was replaced. Needs the slow-path lock. */
void native_forget(void);
