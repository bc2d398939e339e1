#include "python/alone.h"

#include <time.h>

#include "python/api.h"

/* A framework's code may let go of the GIL, and then a busy thread keeps it for this long. */
static const double PATIENCE_SECONDS = 1;

static struct {
    bool collector_was_enabled;
    PyObject *usual_interval; /* NULL while that is in force */
    double deadline;
} alone;

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static PyObject *sys_module(void)
{
    return py.PyDict_GetItemString(py.PyImport_GetModuleDict(), "sys");
}

/* A waiting thread asks for the GIL after the interval that was in force when it began to wait,
 * unless the GIL has changed hands since. So it is passed round once before the interval is set. */
static void hold_off_threads(void)
{
    alone.usual_interval = py.PyObject_CallMethod(sys_module(), "getswitchinterval", NULL);
    if (!alone.usual_interval)
        return;
    PYTHON_OWNED set = python_attribute(sys_module(), "setswitchinterval");
    PYTHON_OWNED patience = py.Py_BuildValue("(d)", PATIENCE_SECONDS);
    void *thread = py.PyEval_SaveThread();
    nanosleep(&(struct timespec){0, 1000000}, NULL);
    py.PyEval_RestoreThread(thread);
    PYTHON_OWNED result = set && patience ? py.PyObject_Call(set, patience, NULL) : NULL;
    alone.deadline = seconds_now() + PATIENCE_SECONDS;
}

static void admit_threads(void)
{
    PYTHON_OWNED usual = alone.usual_interval;
    alone.usual_interval = NULL;
    PYTHON_OWNED result =
        usual ? py.PyObject_CallMethod(sys_module(), "setswitchinterval", "O", usual) : NULL;
    py.PyErr_Clear();
}

void alone_begin(void)
{
    alone.collector_was_enabled = python_pause_collector();
    if (py.enter_tracing)
        py.enter_tracing(py.PyThreadState_Get());
    if (python_has_other_threads())
        hold_off_threads();
    py.PyErr_Clear();
}

void alone_check(void)
{
    if (alone.usual_interval && seconds_now() > alone.deadline)
        admit_threads();
}

void alone_end(void)
{
    admit_threads();
    if (py.leave_tracing)
        py.leave_tracing(py.PyThreadState_Get());
    python_resume_collector(alone.collector_was_enabled);
}
