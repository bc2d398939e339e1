#include "recorder/recorder.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/path.h"
#include "base/slowpath.h"
#include "base/status.h"
#include "record/writer.h"
#include "recorder/events.h"
#include "recorder/launch.h"
#include "recorder/origin.h"
#include "stack/stack.h"
#include "stack/unwinder.h"

_Atomic enum recorder_state recorder_state;

static struct session {
    pid_t pid;
    bool in_run;                  /* `gpuleak run` gives the verdict */
    struct control *control;      /* NULL if there is nobody to talk to */
    char failure[PATH_MAX + 128]; /* why there is no record */
} session;

static void on_report_signal(int number, siginfo_t *info, void *context)
{
    int error = errno;
    if (session.control && session.control->watched)
        control_request(session.control, info->si_pid == session.pid);
    else if (record && !session.in_run)
        launch_watch("report", record_path(), NULL);
    errno = error;
}

static void take_signal(int number)
{
    struct sigaction action;
    if (!number || sigaction(number, NULL, &action) != 0 || action.sa_handler != SIG_DFL)
        return;
    action = (struct sigaction){.sa_sigaction = on_report_signal,
                                .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    sigaction(number, &action, NULL);
}

static void give_signal_back(int number)
{
    struct sigaction action;
    if (number && sigaction(number, NULL, &action) == 0 && action.sa_sigaction == on_report_signal)
        sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
}

static int taken_signal;

static void in_forked_child(void)
{
    give_signal_back(taken_signal);
    taken_signal = 0;
    session.pid = 0;
    session.control = NULL;
    record_forget();
    recorder_state = RECORDER_ASLEEP;
    slowpath_leave();
}

static int bare_verdict(void)
{
    if (session.failure[0]) {
        char pid[16] = "", *digit = pid + sizeof pid - 1;
        for (pid_t rest = session.pid; rest; rest /= 10)
            *--digit = (char)('0' + rest % 10);
        int status = launch_watch("unrecorded", digit, session.failure);
        return status < 0 ? STATUS_NO_VERDICT : status;
    }
    if (!session.control)
        return STATUS_NO_VERDICT;
    control_ring(session.control);
    control_await_watcher(session.control);
    if (!session.control->concluded)
        launch_watch("report", record_path(), NULL);
    return session.control->concluded ? session.control->status : STATUS_NO_VERDICT;
}

static int conclude(enum record_ending ending, int status)
{
    if (recorder_state == RECORDER_ASLEEP || session.pid != getpid())
        return status;
    uint32_t not_ended = RECORD_NOT_ENDED;
    if (record)
        atomic_compare_exchange_strong(&record->ending, &not_ended, ending);
    int verdict = session.in_run ? 0 : bare_verdict();
    return status & 0xff || !verdict ? status : verdict;
}

int recorder_cut_short(int status)
{
    return conclude(RECORD_CUT_SHORT, status);
}

static void at_exit(int status, void *unused)
{
    int verdict = conclude(RECORD_EXITED, status);
    /* glibc carries on with the remaining handlers and flushes the streams, which _exit would not.
     */
    if (verdict != status)
        exit(verdict);
}

/* Registered before main and without a library handle, at_exit runs after every destructor. */
static __attribute__((constructor)) void prepare(void)
{
    static atomic_flag prepared = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&prepared))
        return;
    int error = errno;
    origin_note();
    on_exit(at_exit, NULL);
    pthread_atfork(slowpath_enter, slowpath_leave, in_forked_child);
    errno = error;
}

static const char *variable(char **environment, const char *name)
{
    size_t length = strlen(name);
    for (; environment && *environment; environment++) {
        if (strncmp(*environment, name, length) != 0 || (*environment)[length] != '=')
            continue;
        char *value = arena_strdup(*environment + length + 1);
        return value ? path_trim(value) : "";
    }
    return "";
}

/* NULL outside `gpuleak run`, and in a process that has outlived it. */
static struct control *join_run(const char *prefix)
{
    static char path[PATH_MAX];
    if (!prefix[0] || snprintf(path, sizeof path, "%s" CONTROL_SUFFIX, prefix) >= PATH_MAX)
        return NULL;
    int descriptor = open(path, O_RDWR | O_CLOEXEC);
    if (descriptor < 0)
        return NULL;
    void *control =
        mmap(NULL, sizeof(struct control), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    close(descriptor);
    return control == MAP_FAILED ? NULL : control;
}

static void describe_process(void)
{
    static char text[64 << 10];
    int descriptor = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
    ssize_t size = descriptor < 0 ? 0 : read(descriptor, text, sizeof text);
    if (descriptor >= 0)
        close(descriptor);
    if (size > 0)
        record->command = record_intern_bytes(text, (size_t)size - !text[size - 1]);
    if (gethostname(text, sizeof text) == 0)
        record->host = record_intern_text(text);
    record->directory = record_intern_text(origin_directory());
}

static bool start_in_run(const char *prefix)
{
    int error = record_create(prefix);
    if (error) {
        session.control->unrecorded_error = -error;
        session.control->unrecorded++;
        return false;
    }
    describe_process();
    return true;
}

static void check_options(int status)
{
    if (status == STATUS_WATCH_BAD_OPTION) /* the reporter has named it */
        syscall(SYS_exit_group, STATUS_NO_VERDICT);
}

static bool start_bare(char **environment)
{
    static char folder[PATH_MAX], prefix[PATH_MAX];
    const char *asked = variable(environment, "GPULEAK_RECORD_DIR");
    launch_prepare(environment);
    int error =
        path_make_record_folder(folder, origin_directory(), asked, variable(environment, "TMPDIR"));
    bool temporary = !error && !asked[0];
    if (!error)
        error = path_join(prefix, folder, "gpuleak") ? record_create(prefix) : -errno;

    int status = -1;
    if (error) {
        snprintf(session.failure, sizeof session.failure, "%s: %s", folder, strerror(-error));
        check_options(launch_watch("options", "", NULL));
    } else {
        describe_process();
        record->temporary = temporary;
        /* An orphaned watcher would become a child of PID 1 or a subreaper, so those have none. */
        int reaper = session.pid == 1;
        if (!reaper)
            prctl(PR_GET_CHILD_SUBREAPER, &reaper);
        status = launch_watch(reaper ? "options" : "start", record_path(), NULL);
    }
    if (status == 0) {
        session.control = &record->control;
        return true;
    }
    if (record)
        unlink(record_path());
    if (temporary)
        rmdir(folder);
    check_options(status);
    return false;
}

static bool start(const char *missing_unwinder)
{
    char **environment = origin_environment();
    const char *run = variable(environment, CONTROL_VARIABLE);
    session.pid = getpid();
    session.failure[0] = '\0';
    session.control = join_run(run);
    session.in_run = session.control != NULL;
    if (!(session.in_run ? start_in_run(run) : start_bare(environment)))
        return false;

    stack_start();
    events_start();
    if (missing_unwinder)
        record_note(false, "%s could not be loaded, so stacks have no native frames",
                    missing_unwinder);
    taken_signal = session.control->signal;
    take_signal(taken_signal);
    return true;
}

bool recorder_start(void)
{
    if (recorder_state == RECORDER_ASLEEP) {
        int error = errno;
        prepare(); /* another library's constructor can get here before ours runs */
        const char *missing_unwinder = unwinder_load();
        slowpath_enter();
        if (recorder_state == RECORDER_ASLEEP)
            recorder_state = start(missing_unwinder) ? RECORDER_RECORDING : RECORDER_BROKEN;
        slowpath_leave();
        errno = error;
    }
    return recorder_state == RECORDER_RECORDING;
}
