/* What the OpenCL wrappers share. They run on the program's threads and hold no lock. */
#pragma once

#include "opencl/abi.h"
#include "recorder/events.h"
#include "route/generate.h"
#include "spaces.h"

#define OPENCL HOOK_DECLARE
#include "opencl/opencl.def"
#undef OPENCL

extern const struct hook_api opencl_api;
