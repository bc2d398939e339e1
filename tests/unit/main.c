/* Runs the unit tests; CK_RUN_CASE picks one group. */
#include "suites.h"

int main(void)
{
    Suite *suite = suite_create("gpuleak");
    TCase *tests;
#define ADD(name)                 \
    tests = tcase_create(#name);  \
    tcase_set_timeout(tests, 60); \
    add_##name##_tests(tests);    \
    suite_add_tcase(suite, tests);
    SUITES(ADD)

    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner) || !srunner_ntests_run(runner);
    srunner_free(runner);
    return failed;
}
