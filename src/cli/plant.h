/* Leaks through each GPU API, the way a program does that loads it at run time. */
#pragma once

#include <stddef.h>

enum { PLANT_BYTES = 4242, PLANT_UNAVAILABLE = 77 };

struct planter {
    const char *name, *library;
    const char *(*plant)(void *library); /* returns NULL, or why it could not */
};

/* A NULL name ends the list. */
extern const struct planter planters[];

/* For gpuleak doctor alone. Prints why not, and gives PLANT_UNAVAILABLE, if there is no such GPU.
 */
int plant_leak(const char *name);
