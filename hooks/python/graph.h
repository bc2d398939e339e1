/*
 * Walks Python's objects for shutdown.py, which says what each function does. It is in C because
 * a program may have many millions of them. Needs the GIL, and serves one survey at a time.
 */
#pragma once

#include "python/api.h"

/* Ends with an empty row. */
extern const PyMethodDef graph_functions[];

/* Lets go of every object that was seen. */
void graph_clear(void);
