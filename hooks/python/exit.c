/* The end of a script, by a return or by os._exit: has shutdown.py find who owns what. */
#include <string.h>

#include "base/embed.h"
#include "ledger/clock.h"
#include "python/alone.h"
#include "python/callbacks.h"
#include "python/claims.h"
#include "python/graph.h"
#include "record/writer.h"
#include "recorder/recorder.h"

EMBED_TEXT(shutdown_source, SOURCE_ROOT "/hooks/python/shutdown.py");
EMBED_TEXT(classes_source, SOURCE_ROOT "/hooks/python/classes.py");

#define OWNERS(package, folder) \
    EMBED_TEXT(package##_owners_source, SOURCE_ROOT "/hooks/" folder "/owners.py");
#include "frameworks/registry.def"
#undef OWNERS

static const struct {
    const char *package, *source;
} frameworks[] = {
#define OWNERS(package, folder) {#package, package##_owners_source},
#include "frameworks/registry.def"
#undef OWNERS
};

/* A module that is in no list of modules, or NULL. */
static PyObject *module_from(const char *source)
{
    PYTHON_OWNED module = py.PyModule_New("gpuleak");
    PyObject *globals = module ? py.PyModule_GetDict(module) : NULL;
    if (!globals || py.PyObject_SetAttrString(module, "__builtins__", py.PyEval_GetBuiltins()) != 0)
        return NULL;
    /* By a flag, since the statement would import a module, which the program may have made fail.
     */
    static const char future[] = "from __future__ import annotations";
    const char *rest = strstr(source, future);
    int flags[2] = {CO_FUTURE_ANNOTATIONS, 9 /* the grammar of 3.9 */};
    PYTHON_OWNED code = py.Py_CompileStringExFlags(rest ? rest + strlen(future) : source,
                                                   "<gpuleak>", Py_file_input, flags, 0);
    PYTHON_OWNED result = code ? py.PyEval_EvalCode(code, globals, globals) : NULL;
    return result ? py.Py_BuildValue("O", module) : NULL;
}

/* One that does not fit its framework's version is left out. */
static PyObject *imported_frameworks(void)
{
    PyObject *by_package = py.Py_BuildValue("{}");
    for (size_t i = 0; by_package && i < sizeof frameworks / sizeof frameworks[0]; i++) {
        if (!py.PyDict_GetItemString(py.PyImport_GetModuleDict(), frameworks[i].package))
            continue;
        PYTHON_OWNED module = module_from(frameworks[i].source);
        if (!module || py.PyDict_SetItemString(by_package, frameworks[i].package, module) != 0)
            py.PyErr_Clear();
    }
    return by_package;
}

static bool survey(void)
{
    PYTHON_OWNED native = py.PyModule_New("gpuleak");
    if (!native || py.PyModule_AddFunctions(native, graph_functions) != 0 ||
        py.PyModule_AddFunctions(native, claims_functions) != 0)
        return false;
    PYTHON_OWNED by_package = imported_frameworks();
    PYTHON_OWNED classes = by_package ? module_from(classes_source) : NULL;
    PYTHON_OWNED shutdown = classes ? module_from(shutdown_source) : NULL;
    PYTHON_OWNED result =
        shutdown ? py.PyObject_CallMethod(shutdown, "main", "OOO", native, classes, by_package)
                 : NULL;
    return result;
}

static void note_failure(void)
{
    PYTHON_OWNED error = py.Py_BuildValue("O", py.PyErr_Occurred());
    py.PyErr_Clear();
    PYTHON_OWNED name = python_attribute(error, "__name__");
    record_note(true, "a %s kept gpuleak from finding which Python objects own GPU memory",
                name ? py.PyUnicode_AsUTF8(name) : "failure");
}

static void end_script(void)
{
    if (recorder_state != RECORDER_RECORDING || atomic_exchange(&clock_activity->is_over, true))
        return;
    clock_activity->running_lanes = lane_others(); /* the shutdown ends daemon threads */
    if (!lane_held_in_all())
        return;
    alone_begin();
    clock_activity->ended_at = clock_now();
    if (!survey())
        note_failure();
    graph_clear();
    alone_end();
}

static PyObject *on_exit_function(PyObject *self, PyObject *unused)
{
    end_script();
    return python_none();
}

const PyMethodDef python_exit_callback = {"gpuleak_on_exit", on_exit_function, METH_NOARGS};

static PyObject *(*real_os_exit)(PyObject *, PyObject *const *, ssize_t, PyObject *);

static bool is_called_by_multiprocessing(void)
{
    PYTHON_OWNED code = python_attribute(py.PyEval_GetFrame(), "f_code");
    PYTHON_OWNED file = python_attribute(code, "co_filename");
    const char *path = file ? py.PyUnicode_AsUTF8(file) : NULL;
    py.PyErr_Clear();
    return path && (strstr(path, "/popen_fork.py") || strstr(path, "/forkserver.py"));
}

static PyObject *on_os_exit(PyObject *module, PyObject *const *arguments, ssize_t count,
                            PyObject *keywords)
{
    /* A failing status finishes nothing. And os._exit must stop other threads at once, unless they
     * are only the daemons that a worker leaves behind. */
    bool succeeds = count == 1 && !keywords && !python_number(arguments[0], NULL);
    if (succeeds && (!python_has_other_threads() || is_called_by_multiprocessing()))
        end_script();
    else if (recorder_state == RECORDER_RECORDING)
        recorder_is_interrupted = true;
    return real_os_exit(module, arguments, count, keywords);
}

void python_watch_os_exit(void)
{
    PYTHON_OWNED function =
        python_attribute(py.PyDict_GetItemString(py.PyImport_GetModuleDict(), "posix"), "_exit");
    /* This fails for anything but a function of C, whose first field is its definition. */
    if (function && py.PyCFunction_GetFlags(function) == (METH_FASTCALL | METH_KEYWORDS)) {
        PyMethodDef *definition = python_fields(function)[0];
        real_os_exit = definition->function;
        definition->function = on_os_exit;
    }
    py.PyErr_Clear();
}
