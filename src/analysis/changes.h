/* Compares two sets of findings by id, for a baseline and for gpuleak diff. */
#pragma once

#include "analysis/findings.h"

struct change {
    uint64_t id;
    struct total before, after;
    uint64_t spent;                /* of before, while marking */
    const struct finding *example; /* the largest, from the later set if it is there */
    UT_hash_handle hh;             /* hh.next is the next change */
};

struct change *changes_between(const struct findings *before, const struct findings *after);
enum novelty change_novelty(const struct change *change);

/* Sets each finding's novelty, and how much of it is excused. */
void changes_mark(struct findings *findings, const struct findings *baseline);
