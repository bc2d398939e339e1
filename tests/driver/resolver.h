/* The table behind cuGetProcAddress, which entry_points.py generates from NVIDIA's headers. */
#pragma once

struct entry_point {
    const char *name; /* NULL ends the table */
    int since, per_thread;
    void *function;
};

extern const struct entry_point entry_points[] __attribute__((visibility("hidden")));
