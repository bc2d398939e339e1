#include "pools/numba.h"

#include "pools/pool.h"
#include "python/api.h"

static PyObject *as_tuple(PyObject *iterable)
{
    return iterable ? py.PySequence_Tuple(iterable) : NULL;
}

static void note_queue_of(PyObject *device)
{
    static const char *const path[] = {"primary_context", "memory_manager", "deallocations",
                                       "_cons"};
    PYTHON_OWNED queue = py.Py_BuildValue("O", device);
    for (size_t i = 0; i < sizeof path / sizeof path[0]; i++) {
        PYTHON_OWNED owner = queue;
        queue = python_attribute(owner, path[i]);
    }
    PYTHON_OWNED entries = as_tuple(queue);
    for (ssize_t i = 0; entries && i < py.PyObject_Size(entries); i++) {
        /* A pointer of cuda-bindings, or in older versions of ctypes. */
        PyObject *pointer = py.PyTuple_GetItem(py.PyTuple_GetItem(entries, i), 1);
        uint64_t address = python_number(pointer, "value");
        pool_set_aside(address ? address : python_number(pointer, NULL),
                       &(struct ledger_aside){RECORD_DEFERRED, 1}, &(uint64_t){0});
    }
}

void numba_note_queue(void)
{
    PyObject *module =
        py.PyDict_GetItemString(py.PyImport_GetModuleDict(), "numba.cuda.cudadrv.driver");
    PYTHON_OWNED driver = python_attribute(module, "driver");
    PYTHON_OWNED members = python_attribute(driver, "__dict__");
    PyObject *by_number = members ? py.PyDict_GetItemString(members, "devices") : NULL;
    PYTHON_OWNED devices = by_number ? py.PyDict_Values(by_number) : NULL;
    PYTHON_OWNED listed = as_tuple(devices);
    for (ssize_t i = 0; listed && i < py.PyObject_Size(listed); i++)
        note_queue_of(py.PyTuple_GetItem(listed, i));
    py.PyErr_Clear();
}
