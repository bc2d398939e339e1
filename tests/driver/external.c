/* Memory from other APIs and processes, which the stand-in imagines. */
#include "driver.h"

CUresult cuImportExternalMemory(CUexternalMemory *memory,
                                const CUDA_EXTERNAL_MEMORY_HANDLE_DESC *description)
{
    ENTER();
    REQUIRE(description && description->size, INVALID_VALUE);
    return object_create(EXTERNAL, description->size, true, memory);
}

CUresult cuExternalMemoryGetMappedBuffer(CUdeviceptr *pointer, CUexternalMemory handle,
                                         const CUDA_EXTERNAL_MEMORY_BUFFER_DESC *description)
{
    ENTER();
    struct object *memory = object_find(EXTERNAL, (uintptr_t)handle);
    REQUIRE(memory && memory->references, INVALID_HANDLE);
    REQUIRE(pointer && description && description->offset + description->size <= memory->bytes,
            INVALID_VALUE);
    struct object *buffer = object_new(DEVICE_MEMORY, 0, NULL, 0);
    object_hold(buffer, memory);
    *pointer = buffer->handle;
    return CUDA_SUCCESS;
}

CUresult cuDestroyExternalMemory(CUexternalMemory memory)
{
    ENTER();
    return object_destroy(EXTERNAL, (uintptr_t)memory, CUDA_ERROR_INVALID_HANDLE);
}

/* The first word of a handle says which allocation it means. */
CUresult cuIpcOpenMemHandle_v2(CUdeviceptr *pointer, CUipcMemHandle handle, unsigned flags)
{
    ENTER();
    REQUIRE(context_current(), INVALID_CONTEXT);
    uint32_t number;
    memcpy(&number, handle.reserved, sizeof number);
    REQUIRE(pointer && number, INVALID_VALUE);
    *pointer = (uintptr_t)1 << 57 | (uintptr_t)number << 24;
    struct object *opened = object_find(IPC_MEMORY, *pointer);
    if (opened)
        opened->references++;
    else
        object_new(IPC_MEMORY, 0, context_current(), *pointer);
    return CUDA_SUCCESS;
}

CUresult cuIpcCloseMemHandle(CUdeviceptr pointer)
{
    ENTER();
    return object_destroy(IPC_MEMORY, pointer, CUDA_ERROR_INVALID_VALUE);
}
