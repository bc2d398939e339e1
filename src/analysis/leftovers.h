/* Is it lost? Divides what a process has left into what nothing accounts for, and the rest. */
#pragma once

#include "analysis/meanwhile.h"
#include "analysis/rules.h"

/* Counts over the whole process, since a library's line is reached from many of the user's. */
struct leftovers {
    const struct groups *groups;
    const struct meanwhile *meanwhile;
    const struct record_survivors **survivors;
    size_t survivor_count;
    struct library_line *lines;
    uint64_t bytes_by_rule[RULES_MAX];
};

/* The groups need their rules. */
void leftovers_prepare(struct leftovers *leftovers, const struct groups *groups,
                       const struct meanwhile *meanwhile);

struct division {
    struct total lost, kept;
    const char *reason; /* why most of what is kept is accounted for */
};

/* Divides left, which is all that the group has left, or in a process that has not finished, what
 * was torn down. */
struct division leftovers_divide(const struct leftovers *leftovers, struct group *group,
                                 struct total left);
