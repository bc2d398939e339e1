/* Contexts, primary contexts, and each thread's stack of them. */
#include "driver.h"

enum { MAX_DEPTH = 64 };

static _Thread_local uintptr_t stack[MAX_DEPTH + 1];
static _Thread_local size_t depth;
static struct object *primaries[DEVICE_COUNT];

struct object *context_current(void)
{
    struct object *context = object_find(CONTEXT | GREEN_CONTEXT, stack[depth]);
    if (context && context->type == GREEN_CONTEXT)
        context = primaries[context->device];
    return context && context->references ? context : NULL;
}

CUresult cuCtxCreate_v2(CUcontext *handle, unsigned flags, CUdevice device)
{
    ENTER();
    REQUIRE(handle && depth < MAX_DEPTH, INVALID_VALUE);
    REQUIRE(is_device(device), INVALID_DEVICE);
    struct object *context = object_new(CONTEXT, 0, NULL, 0);
    context->device = device;
    stack[++depth] = context->handle;
    *handle = (CUcontext)context->handle;
    return CUDA_SUCCESS;
}

CUresult cuCtxCreate(CUcontext *handle, unsigned flags, CUdevice device)
{
    return cuCtxCreate_v2(handle, flags, device);
}

CUresult cuCtxCreate_v3(CUcontext *handle, CUexecAffinityParam *affinities, int count,
                        unsigned flags, CUdevice device)
{
    return cuCtxCreate_v2(handle, flags, device);
}

CUresult cuCtxCreate_v4(CUcontext *handle, CUctxCreateParams *parameters, unsigned flags,
                        CUdevice device)
{
    return cuCtxCreate_v2(handle, flags, device);
}

static void end(struct object *context)
{
    objects_tear_down(context);
    if (context->permanent)
        return;
    if (stack[depth] == context->handle)
        depth--;
    object_delete(context);
}

CUresult cuCtxDestroy_v2(CUcontext handle)
{
    ENTER();
    REQUIRE(handle, INVALID_VALUE);
    struct object *context = object_find(CONTEXT, (uintptr_t)handle);
    REQUIRE(context && !context->permanent, INVALID_CONTEXT);
    end(context);
    return CUDA_SUCCESS;
}

CUresult cuCtxDestroy(CUcontext handle)
{
    return cuCtxDestroy_v2(handle);
}

CUresult cuCtxAttach(CUcontext *handle, unsigned flags)
{
    ENTER();
    REQUIRE(handle && !flags, INVALID_VALUE);
    REQUIRE(context_current(), INVALID_CONTEXT);
    context_current()->references++;
    *handle = (CUcontext)stack[depth];
    return CUDA_SUCCESS;
}

CUresult cuCtxDetach(CUcontext handle)
{
    ENTER();
    struct object *context = context_current();
    REQUIRE(context && context->handle == (uintptr_t)handle, INVALID_CONTEXT);
    if (!--context->references)
        end(context);
    return CUDA_SUCCESS;
}

static struct object *retain_primary(CUdevice device)
{
    if (primaries[device]) {
        primaries[device]->references++;
    } else {
        primaries[device] = object_new(CONTEXT, 0, NULL, 0);
        primaries[device]->device = device;
        primaries[device]->permanent = true;
    }
    return primaries[device];
}

static CUresult release_primary(CUdevice device)
{
    REQUIRE(primaries[device] && primaries[device]->references, INVALID_CONTEXT);
    if (!--primaries[device]->references)
        end(primaries[device]);
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *handle, CUdevice device)
{
    ENTER();
    REQUIRE(handle, INVALID_VALUE);
    REQUIRE(is_device(device), INVALID_DEVICE);
    *handle = (CUcontext)retain_primary(device)->handle;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned *flags, int *active)
{
    ENTER();
    REQUIRE(is_device(device), INVALID_DEVICE);
    *flags = 0;
    *active = primaries[device] && primaries[device]->references;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease_v2(CUdevice device)
{
    ENTER();
    REQUIRE(is_device(device), INVALID_DEVICE);
    return release_primary(device);
}

CUresult cuGreenCtxCreate(CUgreenCtx *handle, CUdevResourceDesc resources, CUdevice device,
                          unsigned flags)
{
    ENTER();
    REQUIRE(handle && flags == CU_GREEN_CTX_DEFAULT_STREAM, INVALID_VALUE);
    REQUIRE(is_device(device), INVALID_DEVICE);
    struct object *green = object_new(GREEN_CONTEXT, 0, NULL, 0);
    green->device = retain_primary(device)->device;
    *handle = (CUgreenCtx)green->handle;
    return CUDA_SUCCESS;
}

CUresult cuCtxFromGreenCtx(CUcontext *context, CUgreenCtx handle)
{
    ENTER();
    REQUIRE(context && object_find(GREEN_CONTEXT, (uintptr_t)handle), INVALID_VALUE);
    *context = (CUcontext)handle;
    return CUDA_SUCCESS;
}

CUresult cuGreenCtxDestroy(CUgreenCtx handle)
{
    ENTER();
    struct object *green = object_find(GREEN_CONTEXT, (uintptr_t)handle);
    REQUIRE(green, INVALID_CONTEXT);
    release_primary(green->device);
    object_delete(green);
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device)
{
    return cuDevicePrimaryCtxRelease_v2(device);
}

CUresult cuDevicePrimaryCtxReset_v2(CUdevice device)
{
    ENTER();
    REQUIRE(is_device(device), INVALID_DEVICE);
    if (primaries[device])
        end(primaries[device]);
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxReset(CUdevice device)
{
    return cuDevicePrimaryCtxReset_v2(device);
}

void standin_start_unseen(void)
{
    CUcontext context;
    cuInit(0);
    cuCtxCreate_v2(&context, 0, 0);
}

CUresult cuCtxPushCurrent_v2(CUcontext handle)
{
    ENTER();
    REQUIRE(handle && depth < MAX_DEPTH, INVALID_VALUE);
    REQUIRE(object_find(CONTEXT | GREEN_CONTEXT, (uintptr_t)handle), INVALID_CONTEXT);
    stack[++depth] = (uintptr_t)handle;
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent_v2(CUcontext *handle)
{
    ENTER();
    REQUIRE(depth, INVALID_CONTEXT);
    if (handle)
        *handle = (CUcontext)stack[depth];
    depth--;
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext handle)
{
    ENTER();
    REQUIRE(!handle || object_find(CONTEXT | GREEN_CONTEXT, (uintptr_t)handle), INVALID_CONTEXT);
    depth -= depth > 0;
    if (handle)
        stack[++depth] = (uintptr_t)handle;
    return CUDA_SUCCESS;
}

/* It reads only the thread's own state, so it takes no lock. */
CUresult cuCtxGetCurrent(CUcontext *handle)
{
    CUresult state = driver_state();
    if (state)
        return state;
    REQUIRE(handle, INVALID_VALUE);
    *handle = (CUcontext)stack[depth];
    return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice *device)
{
    ENTER();
    REQUIRE(device, INVALID_VALUE);
    REQUIRE(context_current(), INVALID_CONTEXT);
    *device = context_current()->device;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetLimit(size_t *value, CUlimit limit)
{
    ENTER();
    REQUIRE(context_current(), INVALID_CONTEXT);
    *value = limit == CU_LIMIT_STACK_SIZE ? 1 << 10 : 8 << 20;
    return CUDA_SUCCESS;
}
