/* gpuleak.h for the files that define its functions. */
#pragma once

#define GPULEAK_DEFINES_ITS_FUNCTIONS
#pragma GCC visibility push(default)
#include <gpuleak.h>
#pragma GCC visibility pop
