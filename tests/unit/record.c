#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "record/reader.h"
#include "record/writer.h"
#include "suites.h"

static int descriptor;

static void create(void)
{
    record_forget();
    ck_assert_int_eq(record_create("unit"), 0);
    descriptor = open(record_path(), O_RDONLY);
    record_ref text = record_intern_text("name");
    struct record_python_frame frame = {{RECORD_PYTHON_FRAME, sizeof frame}, text, text, 7};
    record_ref stack[4] = {RECORD_STACK, sizeof stack, false, record_intern(&frame.entry)};
    struct record_site site = {
        {RECORD_SITE, sizeof site}, record_intern((void *)stack), text, text};
    record_add(&site, sizeof site);
    record_note(true, "note %d", 1);
}

static void destroy(void)
{
    unlink(record_path());
    close(descriptor);
}

START_TEST(stores_equal_entries_once_and_grows)
{
    record_ref first = record_intern_text("text 0");
    for (int i = 0; i < 20000; i++) {
        char text[32];
        snprintf(text, sizeof text, "text %d", i);
        record_intern_text(text);
    }
    ck_assert_uint_eq(record_intern_text("text 0"), first);

    struct record_copy copy;
    ck_assert_pstr_eq(record_read(descriptor, &copy), NULL);
    ck_assert(copy.in_use && !copy.header->gaps);
    ck_assert_str_eq(record_text(&copy, record_intern_text("text 19999")), "text 19999");
    record_release(&copy);
}
END_TEST

START_TEST(notes_a_gap_when_it_cannot_grow)
{
    static char large[1 << 20];
    unlink(record_path());
    ck_assert_uint_eq(record_intern_bytes(large, sizeof large), 0);
    ck_assert_uint_eq(record->gaps, RECORD_GAP_NO_SPACE);
}
END_TEST

static const char *read_bytes(const char *bytes, size_t size, struct record_copy *copy)
{
    int file = memfd_create("damaged", 0);
    ck_assert_int_eq(write(file, bytes, size), size);
    const char *problem = record_read(file, copy);
    close(file);
    return problem;
}

START_TEST(refuses_every_truncation)
{
    struct record_copy copy;
    for (size_t size = 0; size < record->used; size++)
        ck_assert_ptr_nonnull(read_bytes((char *)record, size, &copy));
}
END_TEST

START_TEST(what_it_accepts_is_safe_to_follow)
{
    uint64_t state = 2;
    size_t size = record->used, accepted = 0;
    char *bytes = malloc(size);
    for (int round = 0; round < 5000; round++) {
        memcpy(bytes, record, size);
        bytes[random_below(&state, size)] = (char)random_below(&state, 256);
        struct record_copy copy;
        if (read_bytes(bytes, size, &copy))
            continue;
        accepted++;
        for (const struct record_site *site = NULL;
             (site = record_next(&copy, RECORD_SITE, site));) {
            const struct record_stack *stack = record_entry(&copy, site->stack);
            ck_assert(!site->call || site->call + strlen(record_text(&copy, site->call)) < size);
            for (size_t i = 0; stack && i < record_stack_depth(stack); i++)
                ck_assert_uint_lt(stack->frames[i], size);
        }
        record_release(&copy);
    }
    ck_assert(accepted > 0 && accepted < 5000);
    free(bytes);
}
END_TEST

void add_record_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, create, destroy);
    tcase_add_test(tests, stores_equal_entries_once_and_grows);
    tcase_add_test(tests, notes_a_gap_when_it_cannot_grow);
    tcase_add_test(tests, refuses_every_truncation);
    tcase_add_test(tests, what_it_accepts_is_safe_to_follow);
}
