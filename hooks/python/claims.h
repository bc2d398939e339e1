/*
 * What shutdown.py tells the record, which that file explains. An object whose destructor has run
 * accounts for nothing, so some claims wait until the process ends. Needs the GIL.
 */
#pragma once

#include "python/api.h"

/* Ends with an empty row. */
extern const PyMethodDef claims_functions[];
