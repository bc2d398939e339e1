#include "recorder/scope.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/image.h"
#include "ledger/lane.h"
#include "ledger/ledger.h"
#include "record/writer.h"
#include "recorder/doubt.h"
#include "recorder/events.h"
#include "recorder/launch.h"
#include "recorder/public.h"
#include "recorder/recorder.h"

static struct checks {
    pthread_mutex_t lock;
    uint32_t count;
    uint64_t held_when_asked, libraries_when_asked;
    bool unchecked;
} checks = {PTHREAD_MUTEX_INITIALIZER};

void (*scope_check_for_unseen_use)(void);

void scope_forget(void)
{
    checks = (struct checks){PTHREAD_MUTEX_INITIALIZER};
}

int gpuleak_is_loaded(void)
{
    return true;
}

void gpuleak_report_now(void)
{
    if (recorder_state == RECORDER_RECORDING)
        recorder_report_now(true);
}

gpuleak_scope gpuleak_scope_begin(void)
{
    return ++ledger_era;
}

/* The reporter answers with the bytes on a line of their own, and then the report. */
static int64_t read_answer(int descriptor, char **report)
{
    off_t size = lseek(descriptor, 0, SEEK_END);
    char *text = size > 0 ? calloc(1, (size_t)size + 1) : NULL, *rest = text;
    int64_t bytes = 0;
    if (text && pread(descriptor, text, (size_t)size, 0) == size)
        bytes = strtoimax(text, &rest, 10);
    if (rest == text)
        bytes = GPULEAK_UNCHECKED;
    else
        memmove(text, rest + (*rest != '\0'), (size_t)(text + size - rest));
    if (report && bytes)
        *report = text;
    else
        free(text);
    return bytes;
}

static int64_t ask_reporter(char **report)
{
    char mark[16];
    snprintf(mark, sizeof mark, "%" PRIu32, checks.count);
    int descriptor = memfd_create("gpuleak", MFD_CLOEXEC);
    if (descriptor < 0)
        return GPULEAK_UNCHECKED;
    launch_watch_into(descriptor, "scope", record_path(), mark);
    int64_t bytes = read_answer(descriptor, report);
    close(descriptor);
    checks.held_when_asked = lane_held_in_all();
    checks.libraries_when_asked = image_generation;
    checks.unchecked = bytes == GPULEAK_UNCHECKED;
    return bytes;
}

/* Only the reporter can recognise an opaque pool, so it is asked whenever one may have appeared. */
static bool may_be_unchecked(void)
{
    slowpath_enter();
    bool doubted = doubt_is_raised();
    slowpath_leave();
    return doubted || checks.unchecked || record->gaps ||
           lane_held_in_all() / (image_generation == checks.libraries_when_asked ? 2 : 1) >
               checks.held_when_asked;
}

int64_t gpuleak_scope_end(gpuleak_scope scope, char **report)
{
    if (report)
        *report = NULL;
    if (recorder_state == RECORDER_ASLEEP && scope_check_for_unseen_use)
        scope_check_for_unseen_use();
    if (recorder_state != RECORDER_RECORDING)
        return recorder_state == RECORDER_ASLEEP ? 0 : GPULEAK_UNCHECKED;
    int error = errno, cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_mutex_lock(&checks.lock);
    bool any_left = event_mark_survivors(scope, ++checks.count);
    int64_t bytes = any_left || may_be_unchecked() ? ask_reporter(report) : 0;
    pthread_mutex_unlock(&checks.lock);
    pthread_setcancelstate(cancel_state, NULL);
    errno = error;
    return bytes;
}

void gpuleak_scope_excuse(gpuleak_scope scope)
{
    if (recorder_state == RECORDER_RECORDING)
        event_mark_survivors(scope, 0);
}
