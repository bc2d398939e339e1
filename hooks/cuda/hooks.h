/* What the CUDA wrappers share. They run on the program's threads and hold no lock. */
#pragma once

#include "cuda/abi.h"
#include "recorder/events.h"
#include "route/generate.h"
#include "spaces.h"

#define CUDA(name, suffix, since, wrapper, ...) \
    HOOK_DECLARE(name##suffix, wrapper, CUresult, __VA_ARGS__)
#include "cuda/cuda.def"
#undef CUDA

/* The rows of cuda.def, and for each the version from which it is current. */
extern const struct hook_api cuda_api;
extern const int cuda_since[];

/* The calling thread's context, or 0, and its device, or RECORD_NO_DEVICE. */
uint64_t cuda_current_context(const struct call *call);
int cuda_current_device(const struct call *call);

/* A driver that has shut down refuses frees, but has nothing left to free. */
static inline bool cuda_released(CUresult result)
{
    return result == CUDA_SUCCESS || result == CUDA_ERROR_DEINITIALIZED;
}

static inline struct ledger_release cuda_release_begin(enum space space, uint64_t handle)
{
    struct ledger_release release;
    event_release_begin(&release, (struct ledger_key){space, handle}, false);
    return release;
}

static inline CUresult cuda_release_end(struct ledger_release *release, CUresult result)
{
    event_release_end(release, cuda_released(result));
    return result;
}
