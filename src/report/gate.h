/* Reads the files that the options name for the verdict. */
#pragma once

#include "analysis/verdict.h"

/* Reads them once, so that a run ends with those it began with. NULL after saying what is wrong. */
const struct gate *gate_load(const struct options *options);
