/*
 * CPython's C API, found in the running interpreter, so that one library serves every version.
 * All but python_connect need a thread that holds the GIL already. gpuleak never takes it.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct PyObject PyObject;

enum { METH_VARARGS = 1, METH_KEYWORDS = 2, METH_NOARGS = 4, Py_mod_exec = 2, Py_file_input = 257 };

typedef struct {
    const char *name;
    void *function;
    int flags;
    const char *doc;
} PyMethodDef;

extern struct python_api {
#define API(name, result, ...) result (*name)(__VA_ARGS__);
#include "python/api.def"
#undef API
    int (*is_finalizing)(void);
    PyObject *object_type, *module_definition_type;
} py;

/* Fills py. False if the process has no interpreter. Takes the slow-path lock. */
bool python_connect(void);

/* Drops the reference at the end of the variable's scope. */
#define PYTHON_OWNED __attribute__((cleanup(python_drop), unused)) PyObject *
void python_drop(PyObject **object);

/* A new reference, or NULL with no exception. The object may be NULL. */
PyObject *python_attribute(PyObject *object, const char *name);

/* int() of an attribute, or of the object itself if name is NULL; 0 if there is none. */
uint64_t python_number(PyObject *object, const char *name);

/* The object may be NULL. */
bool python_is_type(PyObject *object);

/* Where an object's own fields begin, after the header whose size depends on the build. */
void **python_fields(PyObject *object);

static inline PyObject *python_none(void)
{
    return py.Py_BuildValue("");
}
