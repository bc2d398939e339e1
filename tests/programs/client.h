/* What the test programs share. */
#pragma once

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition)                                                            \
    do {                                                                            \
        if (!(condition)) {                                                         \
            fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition); \
            exit(99);                                                               \
        }                                                                           \
    } while (0)

/* For a CUDA or OpenCL call, where success is 0. */
#define OK(call) CHECK((call) == 0)

struct test_case {
    const char *name;
    void (*run)(void);
};

/* clang-format off */
#define CASE(name) {#name, name}
/* clang-format on */

/* Runs the case that argv[1] names. Without one, lists the names. */
#define RUN_CASE(cases, argc, argv) run_case(cases, sizeof(cases) / sizeof(cases)[0], argc, argv)

static inline void run_case(const struct test_case *cases, size_t count, int argc, char **argv)
{
    for (size_t i = 0; i < count; i++) {
        if (argc < 2) {
            puts(cases[i].name);
        } else if (strcmp(cases[i].name, argv[1]) == 0) {
            cases[i].run();
            return;
        }
    }
    CHECK(argc < 2);
}

/* A planter's cases either leak or clean up, and it prints how many bytes they leaked.
 * Usage: PLANTER CASE leak|clean */
#define RUN_PLANTER(cases, argc, argv) \
    run_planter(cases, sizeof(cases) / sizeof(cases)[0], argc, argv)

static bool leaking;
static size_t leaked;

/* Whether to free a block of that size. */
static inline bool frees(size_t bytes)
{
    leaked += leaking ? bytes : 0;
    return !leaking;
}

static inline int run_planter(const struct test_case *cases, size_t count, int argc, char **argv)
{
    leaking = argc > 2 && strcmp(argv[2], "leak") == 0;
    run_case(cases, count, argc, argv);
    if (argc > 1)
        printf("%zu\n", leaked);
    return 0;
}
