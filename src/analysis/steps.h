/*
 * Tells a rise that came step after step from one that built one thing, by what else the process
 * did meanwhile. docs/verdict.md gives the reasons.
 */
#pragma once

#include "analysis/groups.h"

/* The process's groups, as evidence. */
struct steps {
    const struct record_copy *record;
    const struct group **busy; /* those that allocated most often */
    size_t busy_count;
    struct plain_loop *plain_loops;
    bool has_python;
};

struct steps steps_prepare(const struct groups *groups);

enum rise_kind {
    RISE_ONE_THING,
    RISE_LOADING, /* in a loop of the user's, but with little work beside what followed */
    RISE_STEPS,
};

struct rise_question {
    struct group *group; /* whose stack stands for the sites */
    struct rise rise;
    uint64_t until; /* the end of the time in which it was held */
    uint32_t fewest_steps;
};

enum rise_kind steps_classify(const struct steps *steps, const struct rise_question *question);

/* Whether the rise itself spans several turns of the user's loop, not just one turn of many. */
bool steps_span_turns(const struct steps *steps, const struct rise_question *question);

/* Whether the loop that it rose in went on for some time after it had stopped. */
bool steps_went_on(const struct steps *steps, struct group *group, uint32_t lanes,
                   struct rise rise);

/* Whether the innermost loop of the group's outer part did something twice, all after that time. */
bool steps_turned_after(const struct steps *steps, struct group *group, uint64_t time);
