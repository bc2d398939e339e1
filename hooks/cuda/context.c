/* Contexts, and each way in which one ends. */
#include "cuda/hooks.h"

enum { MAX_DEVICES = 256 };

static const struct resource_type created_context = {"cuda", "context", "CUDA context",
                                                     SPACE_CUDA_CONTEXT, false},
                                  primary_context = {"cuda", "context", "CUDA primary context",
                                                     SPACE_CUDA_CONTEXT, false};

static _Atomic uint64_t primary_contexts[MAX_DEVICES];

uint64_t cuda_current_context(const struct call *call)
{
    static CUresult (*_Atomic get_current)(CUcontext *);
    if (!get_current)
        get_current = hook_sibling(call, "cuCtxGetCurrent");
    CUcontext context = NULL;
    return get_current && get_current(&context) == CUDA_SUCCESS ? (uintptr_t)context : 0;
}

int cuda_current_device(const struct call *call)
{
    static CUresult (*_Atomic get_device)(CUdevice *);
    if (!get_device)
        get_device = hook_sibling(call, "cuCtxGetDevice");
    CUdevice device = RECORD_NO_DEVICE;
    return get_device && get_device(&device) == CUDA_SUCCESS ? device : RECORD_NO_DEVICE;
}

static CUresult created(const struct call *call, const struct resource_type *type,
                        const CUcontext *context, CUdevice device, CUresult result)
{
    if (result == CUDA_SUCCESS && context)
        event_create(&(struct creation){.call = call->hook->call,
                                        .type = type,
                                        .device = device,
                                        .handle = (uintptr_t)*context,
                                        .shared = type == &primary_context});
    return result;
}

CUresult cuda_context_create(const struct call *call, CUcontext *context, unsigned flags,
                             CUdevice device)
{
    return created(call, &created_context, context, device,
                   HOOK_REAL(cuCtxCreate_v2, call)(context, flags, device));
}

CUresult cuda_context_create_v3(const struct call *call, CUcontext *context,
                                CUexecAffinityParam *affinities, int count, unsigned flags,
                                CUdevice device)
{
    return created(call, &created_context, context, device,
                   HOOK_REAL(cuCtxCreate_v3, call)(context, affinities, count, flags, device));
}

CUresult cuda_context_create_v4(const struct call *call, CUcontext *context,
                                CUctxCreateParams *parameters, unsigned flags, CUdevice device)
{
    return created(call, &created_context, context, device,
                   HOOK_REAL(cuCtxCreate_v4, call)(context, parameters, flags, device));
}

CUresult cuda_primary_retain(const struct call *call, CUcontext *context, CUdevice device)
{
    CUresult result = HOOK_REAL(cuDevicePrimaryCtxRetain, call)(context, device);
    if (result == CUDA_SUCCESS && context && (unsigned)device < MAX_DEVICES)
        primary_contexts[device] = (uintptr_t)*context;
    return created(call, &primary_context, context, device, result);
}

CUresult cuda_context_attach(const struct call *call, CUcontext *context, unsigned flags)
{
    CUresult result = HOOK_REAL(cuCtxAttach, call)(context, flags);
    if (result == CUDA_SUCCESS && context)
        event_retain((struct ledger_key){SPACE_CUDA_CONTEXT, (uintptr_t)*context});
    return result;
}

struct ending {
    struct ledger_release release;
    uint64_t torn_down; /* the context, if this call ends it */
};

static struct ending ending_begin(uint64_t context, bool destroys)
{
    struct ending ending;
    event_release_begin(&ending.release, (struct ledger_key){SPACE_CUDA_CONTEXT, context},
                        destroys);
    ending.torn_down = destroys || ending.release.last ? context : 0;
    event_teardown_begin(ending.torn_down);
    return ending;
}

static CUresult ending_end(struct ending *ending, CUresult result)
{
    event_teardown_end(ending->torn_down, cuda_released(result));
    return cuda_release_end(&ending->release, result);
}

CUresult cuda_context_detach(const struct call *call, CUcontext context)
{
    struct ending ending = ending_begin((uintptr_t)context, false);
    return ending_end(&ending, HOOK_REAL(cuCtxDetach, call)(context));
}

CUresult cuda_context_destroy(const struct call *call, CUcontext context)
{
    struct ending ending = ending_begin((uintptr_t)context, true);
    return ending_end(&ending, HOOK_REAL(cuCtxDestroy_v2, call)(context));
}

static uint64_t primary_of(CUdevice device)
{
    return (unsigned)device < MAX_DEVICES ? primary_contexts[device] : 0;
}

CUresult cuda_primary_release(const struct call *call, CUdevice device)
{
    struct ending ending = ending_begin(primary_of(device), false);
    return ending_end(&ending, HOOK_REAL(cuDevicePrimaryCtxRelease_v2, call)(device));
}

/* A reset empties the context but releases no reference to it. */
CUresult cuda_primary_reset(const struct call *call, CUdevice device)
{
    struct ending ending = {.torn_down = primary_of(device)};
    event_teardown_begin(ending.torn_down);
    return ending_end(&ending, HOOK_REAL(cuDevicePrimaryCtxReset_v2, call)(device));
}
