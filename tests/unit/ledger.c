#include <string.h>

#include "ledger/ledger.h"
#include "suites.h"

static struct record_header header;
static struct record_site site, other_site;

static void start(void)
{
    memset(&header, 0, sizeof header);
    memset(&site, 0, sizeof site);
    memset(&other_site, 0, sizeof other_site);
    ledger_start(&header);
}

static struct ledger_key key(uint64_t handle)
{
    return (struct ledger_key){0, handle};
}

static void create(uint64_t handle, uint64_t bytes, uint64_t owner, uint64_t parent)
{
    ledger_create(
        &(struct ledger_creation){
            .key = key(handle), .bytes = bytes, .owner = owner, .holds = key(parent)},
        &site);
}

static void release(uint64_t handle, bool succeeds)
{
    struct ledger_release pending;
    ledger_release_begin(&pending, key(handle), false);
    ledger_release_end(&pending, succeeds);
}

START_TEST(an_address_can_be_reused_before_its_free_returns)
{
    struct ledger_release pending;
    create(16, 100, 0, 0);
    ledger_release_begin(&pending, key(16), false);
    ledger_create(&(struct ledger_creation){.key = key(16), .bytes = 7}, &other_site);
    ledger_release_end(&pending, true);
    ck_assert_uint_eq(site.live_bytes, 0);
    ck_assert_uint_eq(other_site.live_bytes, 7);
    release(16, true);
    ck_assert_uint_eq(header.held_bytes, 0);
}
END_TEST

START_TEST(an_address_can_be_reused_before_a_teardown_returns)
{
    create(16, 100, 5, 0);
    ledger_teardown_begin(5);
    ledger_create(&(struct ledger_creation){.key = key(16), .bytes = 7, .owner = 5}, &other_site);
    ledger_teardown_end(5, true);
    ck_assert_uint_eq(site.torn_bytes, 100);
    ck_assert_uint_eq(other_site.torn_bytes, 0);
    ck_assert_uint_eq(other_site.live_bytes, 7);
}
END_TEST

START_TEST(a_late_free_cancels_a_teardown)
{
    create(16, 100, 5, 0);
    ledger_teardown_begin(5);
    ledger_teardown_end(5, false);
    ck_assert_uint_eq(site.torn, 0);
    ledger_teardown_begin(5);
    ledger_teardown_end(5, true);
    ck_assert(site.torn == 1 && header.held_bytes == 0);
    release(16, false);
    ck_assert(site.torn == 0 && site.torn_bytes == 0 && site.freed == 1);
}
END_TEST

enum { SLOTS = 200 };

static struct model {
    int references, children;
    uint64_t bytes, parent;
} model[SLOTS];

static bool lives(uint64_t slot)
{
    return model[slot].references || model[slot].children;
}

START_TEST(agrees_with_a_simple_model)
{
    uint64_t state = (uint64_t)_i, bytes = 0, peak = 0;
    memset(model, 0, sizeof model);
    for (int step = 0; step < 50000 && site.live_bytes == bytes; step++) {
        uint64_t slot = 1 + random_below(&state, SLOTS - 1), choice = random_below(&state, 8);
        if (!lives(slot)) {
            uint64_t parent = random_below(&state, SLOTS);
            model[slot] = (struct model){1, 0, random_below(&state, 1000),
                                         choice < 3 && model[parent].references ? parent : 0};
            model[model[slot].parent].children += model[slot].parent != 0;
            create(slot << 8, model[slot].bytes, 0, model[slot].parent << 8);
            bytes += model[slot].bytes;
            peak = bytes > peak ? bytes : peak;
        } else if (choice < 2) {
            model[slot].references++;
            ledger_retain(key(slot << 8));
        } else if (model[slot].references) {
            release(slot << 8, choice != 2);
            model[slot].references -= choice != 2;
            for (; slot && !lives(slot); slot = model[slot].parent) {
                bytes -= model[slot].bytes;
                model[model[slot].parent].children -= model[slot].parent != 0;
            }
        }
    }
    ck_assert_uint_eq(site.live_bytes, bytes);
    ck_assert_uint_eq(header.peak_bytes, peak);
}
END_TEST

void add_ledger_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, start, NULL);
    tcase_add_test(tests, an_address_can_be_reused_before_its_free_returns);
    tcase_add_test(tests, an_address_can_be_reused_before_a_teardown_returns);
    tcase_add_test(tests, a_late_free_cancels_a_teardown);
    tcase_add_loop_test(tests, agrees_with_a_simple_model, 0, 8);
}
