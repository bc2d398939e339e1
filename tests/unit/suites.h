#pragma once

#include <check.h>

#define SUITES(X) X(climb) X(history) X(ledger) X(loops) X(memo) X(record) X(text) X(values)

#define DECLARE(name) void add_##name##_tests(TCase *tests);
SUITES(DECLARE)
#undef DECLARE

/* A seeded generator, so that a failure can be repeated. */
static inline uint64_t random_below(uint64_t *state, uint64_t bound)
{
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return bound ? (*state >> 33) % bound : 0;
}
