#include "base/embed.h"
#include "pools/numba.h"
#include "pools/pool.h"
#include "python/callbacks.h"
#include "record/writer.h"
#include "recorder/recorder.h"

EMBED_TEXT(shutdown_source, SOURCE_ROOT "/hooks/python/shutdown.py");

static PyObject *set_aside(PyObject *self, PyObject *arguments)
{
    unsigned long long handle;
    struct ledger_aside aside = {0};
    int deferred;
    if (!py.PyArg_ParseTuple(arguments, "KIp", &handle, &aside.references, &deferred))
        return NULL;
    aside.reason = deferred ? RECORD_DEFERRED : RECORD_DAEMON;
    pool_set_aside(handle, &aside, &(uint64_t){0});
    return python_none();
}

static void run_shutdown_script(void)
{
    static const PyMethodDef definition = {"set_aside", set_aside, METH_VARARGS};
    PYTHON_OWNED globals = py.Py_BuildValue("{sOss}", "__builtins__", py.PyEval_GetBuiltins(),
                                            "__name__", "gpuleak.shutdown");
    PYTHON_OWNED code =
        globals ? py.Py_CompileStringExFlags(shutdown_source, "<gpuleak>", Py_file_input, NULL, 0)
                : NULL;
    PYTHON_OWNED defined = code ? py.PyEval_EvalCode(code, globals, globals) : NULL;
    PYTHON_OWNED callback = defined ? py.PyCFunction_NewEx(&definition, NULL, NULL) : NULL;
    PYTHON_OWNED result = callback
                              ? py.PyObject_CallMethod(py.PyDict_GetItemString(globals, "main"),
                                                       "__call__", "O", callback)
                              : NULL;
}

static PyObject *on_exit_function(PyObject *self, PyObject *unused)
{
    if (recorder_state == RECORDER_RECORDING && record->peak_bytes) {
        numba_note_queue();
        run_shutdown_script();
    }
    py.PyErr_Clear();
    return python_none();
}

const PyMethodDef python_exit_callback = {"gpuleak_on_exit", on_exit_function, METH_NOARGS};
