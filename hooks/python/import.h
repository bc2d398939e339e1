/* Runs a function once an extension module has defined its contents, before anyone can use them. */
#pragma once

#include "python/api.h"

enum { PYTHON_MAX_SLOTS = 16 };

struct python_import {
    const char *path; /* a shell pattern */
    int (*after)(PyObject *module);

    PyObject *(*entry)(void);
    struct python_slot {
        int number;
        void *value;
    } slots[PYTHON_MAX_SLOTS];
};

/* Returns what the importer is to call instead of entry. That call must be the thread's next
 * initialisation of a module. */
void *python_import_bind(struct python_import *import, void *entry);
