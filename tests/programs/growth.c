/*
 * The labelled set for growth: a case's name says whether it grows or is steady. All free
 * everything at the end. Usage: growth CASE STEPS
 */
#include <pthread.h>
#include <signal.h>

#include "cuda_client.h"

enum { MAX_KEPT = 1 << 20 };

static long steps;
static CUdeviceptr kept[MAX_KEPT];
static _Atomic size_t kept_count;

#define EACH_STEP for (long step = 0; step < steps; step++)
#define KEEP(bytes) (kept[kept_count++] = allocate(bytes))

static long random_below(long bound)
{
    static _Thread_local uint64_t state = 1;
    state = state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (long)(state >> 33) % bound;
}

static void drop_to(size_t count)
{
    while (kept_count > count)
        OK(cuMemFree(kept[--kept_count]));
}

static void launch(void)
{
    OK(cuLaunchKernel(NULL, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL));
}

static __attribute__((noinline)) void work(void)
{
    CUdeviceptr temporary = allocate(4096);
    launch();
    OK(cuMemFree(temporary));
}

static void work_for(long count)
{
    while (count--)
        work();
}

/* One site for all callers' sizes. */
static inline __attribute__((always_inline)) void replace(CUdeviceptr *block, size_t bytes)
{
    OK(cuMemFree(*block));
    *block = bytes ? allocate(bytes) : 0;
}

static void load_model(long layers)
{
    while (layers--)
        KEEP(1024);
}

/* Each key takes another way down. */
static __attribute__((noinline)) void keep_below(long key, int depth)
{
    if (!depth) {
        KEEP(88);
    } else if (key & 1) {
        keep_below(key >> 1, depth - 1);
        __asm__ volatile("nop");
    } else {
        keep_below(key >> 1, depth - 1);
        __asm__ volatile("nop; nop");
    }
}

/* clang-format off */
static void grows_list(void) { EACH_STEP KEEP(1024); }
static void grows_beside_work(void) { EACH_STEP { work_for(3); KEEP(88); } }
static void grows_after_loading(void) { load_model(300); EACH_STEP { work(); KEEP(88); } }
static void grows_before_an_epilogue(void) { EACH_STEP { work(); KEEP(88); } work_for(steps / 20); }
static void grows_seldom(void) { EACH_STEP { work(); if (step % (steps / 12) == 0) KEEP(88); } }
static void grows_at_random_times(void) { EACH_STEP { work(); if (!random_below(3)) KEEP(88); } }
static void grows_by_random_sizes(void) { EACH_STEP { work(); KEEP(1 + random_below(4096)); } }
static void grows_ever_faster(void) { EACH_STEP { work(); KEEP(1 + step / 16); } }
static void grows_from_halfway(void) { EACH_STEP { work(); if (step > steps / 2) KEEP(88); } }
static void grows_one_in_ten(void) { EACH_STEP { KEEP(512); if (step % 10) drop_to(kept_count - 1); } }
static void grows_in_bursts(void) { EACH_STEP { work(); if (step % (steps / 10) == 0) load_model(20); } }
static void grows_under_a_sawtooth(void) { EACH_STEP { work(); KEEP(64); if (step % 10 == 9) drop_to(kept_count - 7); } }
static void grows_before_evaluation(void) { EACH_STEP { work(); KEEP(88); } work_for(10 * steps); }
static void grows_through_recursion(void) { EACH_STEP { work(); keep_below(random_below(1024), 10); } }
static void grows_in_five_steps(void) { EACH_STEP { work(); if (step % (steps / 5) == 0) KEEP(88); } }

static void steady_given_back(void) { EACH_STEP { work(); KEEP(88); } drop_to(0); work_for(steps / 100); }
static void steady_ever_larger_scratch(void) { kept_count = 1; EACH_STEP replace(kept, 64 + step); }
static void steady_doubling_scratch(void) { kept_count = 1; EACH_STEP { work(); if (!(step & (step - 1))) replace(kept, 64 + 128 * step); } }
static void steady_temporaries(void) { work_for(steps); }
static void steady_random_sizes(void) { kept_count = 1; EACH_STEP replace(kept, 1 + random_below(100000)); }
static void steady_model(void) { load_model(200); work_for(steps); }
static void steady_model_with_launches_only(void) { load_model(200); EACH_STEP launch(); }
static void steady_model_as_large_as_the_run(void) { load_model(steps); work_for(steps / 10); }
static void steady_second_model(void) { for (int i = 0; i < 2; i++) { load_model(100); work_for(steps / 2); } }
static void steady_late_model(void) { work_for(steps); load_model(100); work_for(steps / 4); }
static void steady_warm_up(void) { EACH_STEP { work(); if (step < steps / 4) KEEP(256); } }
static void steady_results_at_the_end(void) { work_for(steps); load_model(100); }
static void steady_full_cache(void) { EACH_STEP { work(); if (step >= steps / 2) drop_to(kept_count - 1); KEEP(256); } }
static void steady_sawtooth(void) { EACH_STEP { KEEP(256); if (step % 16 == 15) drop_to(0); } }
static void steady_three_teeth(void) { EACH_STEP { if (step % (steps / 3 + 1) == 0) drop_to(0); work(); KEEP(256); } }
static void steady_two_teeth(void) { EACH_STEP { if (step == steps / 2) drop_to(0); KEEP(256); } }
static void steady_rise_and_fall(void) { EACH_STEP { work(); if (step < steps / 2) KEEP(256); else drop_to(steps - step - 1); } }
static void steady_queue(void) { EACH_STEP { work(); if (random_below(20) >= (long)kept_count) KEEP(256); else drop_to(kept_count - 1); } }
static void steady_few_buffers(void) { load_model(12); }
/* clang-format on */

static void steady_cache_of_random_keys(void)
{
    kept_count = steps / 8;
    EACH_STEP
    {
        CUdeviceptr *entry = &kept[random_below(steps / 8)];
        work();
        if (!*entry)
            *entry = allocate(256);
    }
}

static void steady_workspace_for_the_largest_input(void)
{
    long size = 0;
    kept_count = 1;
    EACH_STEP
    {
        long needed = 1 + random_below(100000);
        if (needed > size)
            replace(kept, size = needed);
        work();
    }
}

static void events(bool keep)
{
    static CUevent made[MAX_KEPT];
    EACH_STEP
    {
        OK(cuEventCreate(&made[step], 0));
        launch();
        if (!keep)
            OK(cuEventDestroy(made[step]));
    }
    EACH_STEP if (keep) OK(cuEventDestroy(made[step]));
}

static void *in_thread(void *run)
{
    use_primary(0);
    ((void (*)(void))run)();
    OK(cuDevicePrimaryCtxRelease(0));
    return NULL;
}

static void in_threads(void (*run)(void))
{
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        OK(pthread_create(&threads[i], NULL, in_thread, run));
    for (int i = 0; i < 4; i++)
        OK(pthread_join(threads[i], NULL));
}

/* clang-format off */
static void grows_events(void) { events(true); }
static void steady_events(void) { events(false); }
static void grows_in_threads(void) { in_threads(grows_beside_work); }
static void steady_in_threads(void) { in_threads(steady_temporaries); }

static const struct test_case cases[] = {
    CASE(grows_list), CASE(grows_beside_work), CASE(grows_after_loading),
    CASE(grows_before_an_epilogue), CASE(grows_seldom), CASE(grows_at_random_times),
    CASE(grows_by_random_sizes), CASE(grows_ever_faster), CASE(grows_from_halfway),
    CASE(grows_one_in_ten), CASE(grows_in_bursts), CASE(grows_under_a_sawtooth),
    CASE(grows_before_evaluation), CASE(grows_through_recursion), CASE(grows_in_five_steps),
    CASE(grows_events), CASE(grows_in_threads),
    CASE(steady_given_back), CASE(steady_ever_larger_scratch), CASE(steady_doubling_scratch),
    CASE(steady_temporaries), CASE(steady_random_sizes), CASE(steady_model),
    CASE(steady_model_with_launches_only), CASE(steady_model_as_large_as_the_run),
    CASE(steady_second_model), CASE(steady_late_model), CASE(steady_warm_up),
    CASE(steady_results_at_the_end), CASE(steady_full_cache), CASE(steady_sawtooth),
    CASE(steady_three_teeth), CASE(steady_two_teeth), CASE(steady_rise_and_fall),
    CASE(steady_queue), CASE(steady_few_buffers), CASE(steady_cache_of_random_keys),
    CASE(steady_workspace_for_the_largest_input), CASE(steady_events), CASE(steady_in_threads),
};
/* clang-format on */

int main(int argc, char **argv)
{
    steps = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    use_primary(0);
    RUN_CASE(cases, argc, argv);
    if (argc > 3)
        raise(SIGKILL);
    drop_to(0);
    OK(cuDevicePrimaryCtxRelease(0));
    return 0;
}
