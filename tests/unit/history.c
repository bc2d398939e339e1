#include "analysis/growth.h"
#include "suites.h"

enum { MAX_CLOCK = 20000 };

/* With a sample at every tick, each epoch must hold the least of its samples. */
START_TEST(keeps_the_lowest_level_of_each_epoch)
{
    static uint64_t samples[MAX_CLOCK];
    uint64_t seed = (uint64_t)_i, end = 1 + random_below(&seed, MAX_CLOCK - 1), level = 0;
    struct history history = {0};
    for (uint64_t now = 0; now <= end; now++) {
        history_touch(&history, now, level);
        history_note(&history, level = samples[now] = random_below(&seed, 1000000));
    }
    uint64_t levels[HISTORY_EPOCHS] = {0}, length = 1;
    history_add_to(levels, &history, end, level);
    while (end / length >= HISTORY_EPOCHS)
        length *= 2;
    for (uint64_t epoch = 0; epoch < end / length; epoch++) {
        uint64_t lowest = UINT64_MAX;
        for (uint64_t now = epoch * length; now < (epoch + 1) * length; now++)
            lowest = samples[now] < lowest ? samples[now] : lowest;
        ck_assert_uint_eq(levels[epoch], lowest);
    }
}
END_TEST

/* level = step * slope + a sawtooth, capped; sampled at random intervals. */
static bool grows(uint64_t *seed, uint64_t steps, uint64_t slope, uint64_t tooth, uint64_t cap)
{
    struct history history = {0};
    uint64_t now = 0, level = 0, pace = 1 + random_below(seed, 1000000),
             levels[HISTORY_EPOCHS] = {0};
    for (uint64_t step = 0; step < steps; step++, now += pace + random_below(seed, pace)) {
        history_touch(&history, now, level);
        level = 1 + step * slope + step % tooth;
        history_note(&history, level = level < cap ? level : cap);
    }
    history_touch(&history, now, level);
    history_add_to(levels, &history, now, 0);
    return growth_find(levels, history_epoch(now) + 1, steps, &(struct growth){0});
}

START_TEST(tells_growth_at_any_length_and_pace)
{
    uint64_t seed = (uint64_t)_i, steps = 40 + random_below(&seed, UINT64_C(16) << _i % 11);
    ck_assert(grows(&seed, steps, 1, 1, UINT64_MAX));
    ck_assert(grows(&seed, steps, 1, 1 + steps / 20, UINT64_MAX));
    ck_assert(!grows(&seed, steps, 0, 1 + random_below(&seed, steps / 2), UINT64_MAX));
    ck_assert(!grows(&seed, steps, 1, 1, 1 + random_below(&seed, steps * 2 / 3)));
}
END_TEST

/* Noise can take any shape, but seldom that of growth. */
START_TEST(noise_is_no_growth)
{
    int alarms = 0;
    for (uint64_t trial = 0, seed = 1; trial < 20000; trial++) {
        uint64_t levels[HISTORY_EPOCHS], now = 64 + random_below(&seed, 64);
        for (size_t i = 0; i < HISTORY_EPOCHS; i++)
            levels[i] = 1 + random_below(&seed, 1000);
        alarms += growth_find(levels, history_epoch(now) + 1, 1000, &(struct growth){0});
    }
    ck_assert_int_le(alarms, 2);
}
END_TEST

void add_history_tests(TCase *tests)
{
    tcase_add_test(tests, noise_is_no_growth);
    tcase_add_loop_test(tests, keeps_the_lowest_level_of_each_epoch, 0, 50);
    tcase_add_loop_test(tests, tells_growth_at_any_length_and_pace, 0, 300);
}
