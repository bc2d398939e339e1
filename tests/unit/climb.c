#include "record/climb.h"
#include "suites.h"

enum { MAX_STEPS = 3000 };

/* Against a plain stack of creation times. Joined rises may end later than what is left of them. */
START_TEST(keeps_what_stands_under_any_rises_and_falls)
{
    static uint64_t made[MAX_STEPS];
    uint64_t seed = (uint64_t)_i, odds = 2 + random_below(&seed, 30);
    struct climb climb = {0};
    struct moment now = {0};
    uint32_t count = 0, highest = 0;
    for (int step = 0; step < MAX_STEPS; step++) {
        if (!random_below(&seed, odds)) {
            count -= (uint32_t)random_below(&seed, count < odds ? count + 1 : odds);
            now.turn++;
        }
        now.time += 1 + random_below(&seed, 20);
        climb_note(&climb, now, count, count * UINT64_C(10), 10);
        made[count++] = now.time;
        highest = count > highest ? count : highest;

        uint32_t below = 0;
        for (const struct rise *rise = climb.rises; rise < climb.rises + climb.length; rise++) {
            ck_assert(rise->first_time == made[below] && rise->steps && rise->steps <= rise->count);
            below += rise->count;
            ck_assert(rise->last_time >= made[below - 1]);
        }
        ck_assert(below == count && climb.count == count && climb.highest_count == highest);
    }
}
END_TEST

START_TEST(counts_a_step_for_each_turn)
{
    struct climb climb = {0};
    uint32_t count = 0;
    for (uint32_t turn = 0; turn < 100; turn++)
        for (int i = 0; i <= _i; i++, count++)
            climb_note(&climb, (struct moment){turn * 1000 + 9 * i, turn}, count, 0, 0);
    struct rise whole = climb_cut(&climb, 0);
    ck_assert_uint_eq(whole.steps, 100);
    ck_assert_uint_eq(whole.count, count);
    ck_assert_uint_eq(whole.longest_pause, 1000 - 9 * _i);
}
END_TEST

void add_climb_tests(TCase *tests)
{
    tcase_add_loop_test(tests, keeps_what_stands_under_any_rises_and_falls, 0, 10);
    tcase_add_loop_test(tests, counts_a_step_for_each_turn, 0, 20);
}
