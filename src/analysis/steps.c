#include "analysis/steps.h"

#include "base/numbers.h"

enum {
    MAX_BUSY = 4096,
    HEAVY_STEP = 32 * CLOCK_WORK,          /* more than initialising a layer takes */
    HEAVY_LIBRARY_STEP = 200 * CLOCK_WORK, /* more than running a layer takes */
    SLACK = 2 * CLOCK_WORK,                /* so that one stray call decides nothing */
    MOST_LAYERS = 1000,
    FEWEST_WITHOUT_WORK = 32, /* where no source shows a loop */
};

/* A loop in which some stack without an inner loop allocates memory. */
struct plain_loop {
    uint64_t id;
    UT_hash_handle hh;
};

static bool has_plain_loop(const struct steps *steps, uint64_t id)
{
    struct plain_loop *loop;
    HASH_FIND(hh, steps->plain_loops, &id, sizeof id, loop);
    return loop;
}

static void add_plain_loops(struct steps *steps, const struct repeats *repeats)
{
    for (size_t i = 0; i < repeats->loop_count; i++) {
        if (has_plain_loop(steps, repeats->loop_ids[i]))
            continue;
        struct plain_loop *loop = HEAP_NEW(struct plain_loop, 1);
        loop->id = repeats->loop_ids[i];
        HASH_ADD(hh, steps->plain_loops, id, sizeof loop->id, loop);
    }
}

static int busiest_first(const void *left, const void *right)
{
    const struct group *a = *(struct group *const *)left, *b = *(struct group *const *)right;
    if (a->created != b->created)
        return a->created < b->created ? 1 : -1;
    return (a->key > b->key) - (a->key < b->key);
}

struct steps steps_prepare(const struct groups *groups)
{
    struct steps steps = {groups->symbols->record};
    for (struct group *group = groups->first; group; group = group->hh.next)
        steps.has_python |= stack_has_python(&group->what.stack);
    for (struct group *group = groups->first; group; group = group->hh.next) {
        if (group->ever_aside & 1U << RECORD_RESERVE)
            continue;
        if (group->created > 1) {
            groups_repeats(group);
            HEAP_APPEND(steps.busy, steps.busy_count, group);
        }
        if (steps.has_python && group->is_memory && !groups_repeats(group)->has_inner_loop)
            add_plain_loops(&steps, groups_repeats(group));
    }
    if (steps.busy_count)
        qsort(steps.busy, steps.busy_count, sizeof(struct group *), busiest_first);
    steps.busy_count = number_min(steps.busy_count, MAX_BUSY);
    return steps;
}

/* Of that many events, spread evenly over the group's life, how many fell within the rise. */
static double during(const struct group *group, uint64_t events, struct rise rise)
{
    uint64_t overlap = number_less(number_min(group->last_time, rise.last_time),
                                   number_max(group->first_time, rise.first_time));
    return overlap
               ? (double)events * (double)overlap / (double)(group->last_time - group->first_time)
               : 0;
}

/* A stack without an inner loop allocates once in a turn of the outer one, and so counts them. */
static bool has_witness(const struct steps *steps, const struct rise_question *question)
{
    for (size_t i = 0; i < steps->busy_count; i++) {
        const struct group *other = steps->busy[i];
        if (!other->repeats->has_inner_loop && other->repeats->outer &&
            other->created >= question->fewest_steps &&
            during(other, other->created, question->rise) >= (question->fewest_steps + 1) / 2.0)
            return true;
    }
    return false;
}

static bool has_temporaries(const struct steps *steps, struct rise rise)
{
    for (size_t i = 0; i < steps->busy_count; i++) {
        const struct group *other = steps->busy[i];
        uint64_t temporaries = number_less(other->created, other->highest_count);
        if (other->is_memory && 2 * during(other, temporaries, rise) >= rise.steps)
            return true;
    }
    return false;
}

/* The program's main loop may lie in a library, as in trainer.train(). */
static bool is_main_loop(const struct steps *steps, const struct rise_question *question)
{
    const struct repeats *repeats = groups_repeats(question->group);
    struct rise rise = question->rise;
    uint64_t span = number_less(rise.last_time, rise.first_time);
    bool is_helper_thread = steps->has_python && !repeats->has_python;
    if (!question->group->is_memory)
        return span / rise.count >= CLOCK_WORK && 2 * span >= question->until;
    if (rise.steps < question->fewest_steps || !has_temporaries(steps, rise))
        return false;
    if (rise.steps > MOST_LAYERS || span / rise.steps >= HEAVY_LIBRARY_STEP)
        return true;
    return !repeats->is_one_step && !is_helper_thread && 2 * span >= question->until;
}

/* False where the stack's own loops cannot be what made the rise. */
static bool may_be_outer_loop(const struct steps *steps, const struct rise_question *question)
{
    const struct repeats *repeats = groups_repeats(question->group);
    if (!repeats->has_inner_loop)
        return repeats->outer;
    if (has_witness(steps, question))
        return true;
    if (repeats->outer == LOOP_COMPREHENSION && repeats->is_constructor)
        return false;
    /* With no stack that could have counted the turns, they are given the benefit of the doubt. */
    return repeats->outer && !has_plain_loop(steps, repeats->loop_ids[repeats->loop_count - 1]);
}

/* A loop that does nothing but allocate is loading if the program then gets to work. */
static enum rise_kind classify_light(const struct steps *steps,
                                     const struct rise_question *question)
{
    const struct repeats *repeats = groups_repeats(question->group);
    struct rise rise = question->rise;
    uint64_t span = number_less(rise.last_time, rise.first_time);
    uint64_t between_bursts = rise.steps < question->fewest_steps
                                  ? rise.longest_pause * number_max(1, rise.steps - 1)
                                  : 0;
    uint64_t own = number_less(span, between_bursts);
    uint64_t other = number_less(question->until, rise.first_time + own);
    bool has_work = own / rise.count >= CLOCK_WORK / 2;
    bool is_statement = repeats->outer == LOOP_STATEMENT && !repeats->has_inner_loop;
    bool is_memory = question->group->is_memory;

    if (own / rise.count >= HEAVY_STEP || (is_statement && !is_memory))
        return RISE_STEPS;
    if (other >= (has_work && is_statement ? 4 : 2) * own + SLACK)
        return is_statement && has_work ? RISE_LOADING : RISE_ONE_THING;
    if (repeats->outer == LOOP_COMPREHENSION && is_memory) {
        bool is_more_than_making = rise.steps >= question->fewest_steps || repeats->has_inner_loop;
        return has_work && is_more_than_making ? RISE_STEPS : RISE_ONE_THING;
    }
    if (has_work || (!is_memory && !repeats->has_inner_loop))
        return RISE_STEPS;
    uint64_t launched_at = record_activity(steps->record)->launched_at;
    bool is_used_later = launched_at > rise.last_time && launched_at <= question->until;
    if (is_used_later || (repeats->has_inner_loop && repeats->is_one_step))
        return RISE_ONE_THING;
    if (repeats->outer == LOOP_STATEMENT)
        return RISE_STEPS;
    bool is_all_it_did = rise.first_time < 2 * own;
    if (!repeats->has_inner_loop && rise.count >= FEWEST_WITHOUT_WORK && is_all_it_did)
        return RISE_STEPS;
    return RISE_ONE_THING;
}

static bool keeps_on_line(const struct steps *steps, uint64_t line, struct rise rise)
{
    for (size_t i = 0; i < steps->busy_count; i++) {
        const struct group *other = steps->busy[i];
        if (other->repeats->user_lines == line && other->is_memory &&
            other->highest_count == other->created && during(other, 1, rise) > 0)
            return true;
    }
    return false;
}

/* As in weights.append(randn(n) * 0.02), which training then dwarfs: a light loop with no
 * temporaries but those of the expressions whose results it keeps. */
static bool only_initialises(const struct steps *steps, const struct rise_question *question)
{
    enum { LIGHT_STEP = 8 * CLOCK_WORK, DWARFED_BY = 8 };
    const struct repeats *repeats = groups_repeats(question->group);
    struct rise rise = question->rise;
    uint64_t span = number_less(rise.last_time, rise.first_time);
    if (repeats->outer != LOOP_STATEMENT || repeats->has_inner_loop ||
        !question->group->is_memory || span / rise.steps > LIGHT_STEP ||
        number_less(question->until, rise.last_time) < DWARFED_BY * span)
        return false;
    for (size_t i = 0; i < steps->busy_count; i++) {
        const struct group *other = steps->busy[i];
        if (other->is_memory && during(other, 1, rise) > 0 &&
            !keeps_on_line(steps, other->repeats->user_lines, rise))
            return false;
    }
    return true;
}

enum rise_kind steps_classify(const struct steps *steps, const struct rise_question *question)
{
    if (question->rise.count < question->fewest_steps)
        return RISE_ONE_THING;
    if (!may_be_outer_loop(steps, question))
        return is_main_loop(steps, question) ? RISE_STEPS : RISE_ONE_THING;
    /* One step fewer is as telling if each keeps many. */
    const struct repeats *repeats = groups_repeats(question->group);
    bool keeps_many = question->rise.count >= FEWEST_WITHOUT_WORK && question->rise.steps > 2;
    if (question->rise.steps + keeps_many >= question->fewest_steps &&
        repeats->outer != LOOP_COMPREHENSION)
        return only_initialises(steps, question) ? RISE_LOADING : RISE_STEPS;
    return classify_light(steps, question);
}

bool steps_span_turns(const struct steps *steps, const struct rise_question *question)
{
    return !groups_repeats(question->group)->has_inner_loop || has_witness(steps, question) ||
           question->rise.steps > MOST_LAYERS;
}

static bool shares_loop(const struct repeats *repeats, const struct repeats *other)
{
    size_t count = repeats->loop_count;
    return count && other->loop_count >= count &&
           other->loop_ids[count - 1] == repeats->loop_ids[count - 1];
}

/* What follows a loop, such as an evaluation, allocates from stacks of its own. So the loop lasts
 * for as long as the stacks do that were in use before the rise ended. A burst may be the first
 * thing in the first turn, and then the source has to tell. */
bool steps_went_on(const struct steps *steps, struct group *group, uint32_t lanes, struct rise rise)
{
    const struct repeats *repeats = groups_repeats(group);
    bool is_burst = rise.steps == 1 && rise.longest_pause < CLOCK_WORK;
    uint64_t overdue = rise.last_time + 3 * rise.longest_pause + SLACK;
    for (size_t i = 0; i < steps->busy_count; i++) {
        const struct group *other = steps->busy[i];
        bool is_related = other->lanes & lanes || !repeats->has_user_code;
        bool was_in_use =
            other->first_time <= rise.last_time ||
            (is_burst && repeats->outer == LOOP_STATEMENT && shares_loop(repeats, other->repeats));
        if (is_related && was_in_use && other->last_time > overdue)
            return true;
    }
    return group->last_time > overdue;
}

bool steps_turned_after(const struct steps *steps, struct group *group, uint64_t time)
{
    for (size_t i = 0; i < steps->busy_count; i++)
        if (steps->busy[i]->first_time > time &&
            shares_loop(groups_repeats(group), steps->busy[i]->repeats))
            return true;
    return false;
}
