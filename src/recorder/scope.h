/* The scopes of gpuleak.h. */
#pragma once

/* In a forked child. */
void scope_forget(void);
