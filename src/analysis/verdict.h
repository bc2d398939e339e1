/* Decides which findings fail. */
#pragma once

#include "analysis/suppressions.h"

struct gate {
    unsigned fail_on; /* bits numbered by enum kind */
    uint64_t max_leak, max_growth;
    struct suppressions suppressions;
    const struct findings *baseline; /* or NULL */
};

/* Suppresses, sums, sorts and gives the verdict. Nothing may be added afterwards. */
void verdict_conclude(struct findings *findings, const struct gate *gate);
