/* Streams, events, code and textures. Work finishes at once, and kernels do nothing. */
#include "driver.h"

static CUresult create(enum type type, void *handle)
{
    ENTER();
    return object_create(type, 0, type != LIBRARY, handle);
}

static CUresult destroy(enum type type, const void *handle)
{
    ENTER();
    return object_destroy(type, (uintptr_t)handle, CUDA_ERROR_INVALID_HANDLE);
}

struct object *stream_context(CUstream handle)
{
    if (!handle || handle == CU_STREAM_LEGACY || handle == CU_STREAM_PER_THREAD)
        return context_current();
    struct object *stream = object_find(STREAM, (uintptr_t)handle);
    return stream ? stream->context : NULL;
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags)
{
    return create(STREAM, stream);
}

CUresult cuStreamDestroy_v2(CUstream stream)
{
    return destroy(STREAM, stream);
}

CUresult cuEventCreate(CUevent *event, unsigned flags)
{
    return create(EVENT, event);
}

CUresult cuEventDestroy_v2(CUevent event)
{
    return destroy(EVENT, event);
}

CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    return create(MODULE, module);
}

CUresult cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned count,
                            CUjit_option *options, void **values)
{
    return create(MODULE, module);
}

CUresult cuModuleUnload(CUmodule module)
{
    return destroy(MODULE, module);
}

CUresult cuLibraryLoadData(CUlibrary *library, const void *code, CUjit_option *options,
                           void **values, unsigned count, CUlibraryOption *library_options,
                           void **library_values, unsigned library_count)
{
    return create(LIBRARY, library);
}

CUresult cuLibraryUnload(CUlibrary library)
{
    return destroy(LIBRARY, library);
}

/* Each context numbers its textures from 1. */
static uintptr_t texture_key(CUtexObject texture)
{
    return context_current()->handle ^ texture << 48;
}

CUresult cuTexObjectCreate(CUtexObject *texture, const CUDA_RESOURCE_DESC *resource,
                           const CUDA_TEXTURE_DESC *sampling, const CUDA_RESOURCE_VIEW_DESC *view)
{
    ENTER();
    REQUIRE(context_current(), INVALID_CONTEXT);
    REQUIRE(texture && resource && sampling, INVALID_VALUE);
    for (*texture = 1; object_find(TEXTURE, texture_key(*texture));)
        ++*texture;
    object_new(TEXTURE, 0, context_current(), texture_key(*texture));
    return CUDA_SUCCESS;
}

CUresult cuTexObjectDestroy(CUtexObject texture)
{
    ENTER();
    REQUIRE(context_current(), INVALID_CONTEXT);
    return object_destroy(TEXTURE, texture_key(texture), CUDA_ERROR_INVALID_VALUE);
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name)
{
    ENTER();
    REQUIRE(object_find(MODULE, (uintptr_t)module), INVALID_HANDLE);
    *function = (CUfunction)module;
    return CUDA_SUCCESS;
}

CUresult cuOccupancyMaxPotentialBlockSize(int *grid, int *block, CUfunction function,
                                          CUoccupancyB2DSize shared_size, size_t shared, int limit)
{
    *grid = 16;
    *block = 256;
    return CUDA_SUCCESS;
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void *data)
{
    function(data);
    return CUDA_SUCCESS;
}
