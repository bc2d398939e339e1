/* Memory from another API or another process. */
#include "cuda/hooks.h"

/* The import keeps the other API's whole allocation alive, and nothing else would report that. */
CUresult cuda_external_import(const struct call *call, CUexternalMemory *memory,
                              const CUDA_EXTERNAL_MEMORY_HANDLE_DESC *description)
{
    CUresult result = HOOK_REAL(cuImportExternalMemory, call)(memory, description);
    return cuda_created(
        cuda_creation(call, &cuda_types.external_memory, description ? description->size : 0),
        result, CUDA_OUT(result, memory));
}

static CUresult mapped(const struct call *call, const struct cuda_type *type,
                       CUexternalMemory memory, CUresult result, uint64_t handle)
{
    struct creation creation = cuda_creation(call, type, 0);
    creation.holds = (struct ledger_hold){{SPACE_CUDA_EXTERNAL, (uintptr_t)memory}, ~0U};
    return cuda_created(creation, result, handle);
}

CUresult cuda_external_buffer(const struct call *call, CUdeviceptr *pointer,
                              CUexternalMemory memory,
                              const CUDA_EXTERNAL_MEMORY_BUFFER_DESC *description)
{
    CUresult result =
        HOOK_REAL(cuExternalMemoryGetMappedBuffer, call)(pointer, memory, description);
    return mapped(call, &cuda_types.external_buffer, memory, result, CUDA_OUT(result, pointer));
}

CUresult cuda_external_mipmap(const struct call *call, CUmipmappedArray *mipmap,
                              CUexternalMemory memory,
                              const CUDA_EXTERNAL_MEMORY_MIPMAPPED_ARRAY_DESC *description)
{
    CUresult result =
        HOOK_REAL(cuExternalMemoryGetMappedMipmappedArray, call)(mipmap, memory, description);
    return mapped(call, &cuda_types.external_mipmap, memory, result, CUDA_OUT(result, mipmap));
}

/* Opening the same handle again gives the same address, and must be closed again. */
CUresult cuda_ipc_open(const struct call *call, CUdeviceptr *pointer, CUipcMemHandle handle,
                       unsigned flags)
{
    CUresult result = HOOK_REAL(cuIpcOpenMemHandle_v2, call)(pointer, handle, flags);
    struct creation creation = cuda_creation(call, &cuda_types.ipc_pointer, 0);
    creation.shared = true;
    return cuda_created(creation, result, CUDA_OUT(result, pointer));
}
