/* The table behind cuGetProcAddress, which entry_points.py generates from NVIDIA's headers. */
#pragma once

struct entry_point {
    const char *name; /* NULL ends the table */
    int since, per_thread;
    void *function;
};

extern const struct entry_point entry_points[] __attribute__((visibility("hidden")));

/* The answer of an entry point that the stand-in does not define. */
__attribute__((visibility("hidden"))) int driver_unless_shut_down(int result);
