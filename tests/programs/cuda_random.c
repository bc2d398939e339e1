/*
 * Usage: cuda_random SEED THREADS STEPS. Makes random calls, some of which fail, and prints the
 * stand-in's own count of what is left. Threads free each other's objects, except those that go
 * with a thread's context. A single thread also frees wrongly, which among several would be a race.
 */
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>

#include "cuda_client.h"
#include "standin.h"

enum { SLOTS = 64, GRANULE = 2 << 20 };
enum kind {
    DEVICE,
    PINNED,
    ARRAY,
    MIPMAP,
    STREAM,
    TEXTURE,
    IPC,
    EXTERNAL,
    OWNED_KINDS,
    POOLED = OWNED_KINDS,
    PHYSICAL,
    MAPPING,
    POOL,
    LIBRARY,
    EXEC,
    KINDS
};

static int thread_count, steps;
static _Atomic uint64_t shared_slots[KINDS][SLOTS];
static atomic_size_t refused;

struct worker {
    pthread_t thread;
    uint64_t random, number;
    CUcontext context;
    _Atomic uint64_t slots[OWNED_KINDS][SLOTS];
};

static size_t below(struct worker *worker, size_t bound)
{
    worker->random = worker->random * UINT64_C(6364136223846793005) + 1;
    return (worker->random >> 33) % bound;
}

static _Atomic uint64_t *some_slot(struct worker *worker, enum kind kind)
{
    return &(kind < OWNED_KINDS ? worker->slots[kind] : shared_slots[kind])[below(worker, SLOTS)];
}

static CUresult release(enum kind kind, uint64_t handle, bool other_way)
{
    switch (kind) {
    case DEVICE:
    case POOLED:
        return other_way ? cuMemFreeAsync(handle, NULL) : cuMemFree(handle);
    case PINNED:
        return cuMemFreeHost((void *)handle);
    case ARRAY:
        return cuArrayDestroy((CUarray)handle);
    case MIPMAP:
        return cuMipmappedArrayDestroy((CUmipmappedArray)handle);
    case STREAM:
        return cuStreamDestroy((CUstream)handle);
    case TEXTURE:
        return cuTexObjectDestroy(handle);
    case IPC:
        return cuIpcCloseMemHandle(handle);
    case EXTERNAL:
        return cuDestroyExternalMemory((CUexternalMemory)handle);
    case PHYSICAL:
        return cuMemRelease(handle);
    case MAPPING:
        return cuMemUnmap(handle, GRANULE);
    case POOL:
        return cuMemPoolDestroy((CUmemoryPool)handle);
    case LIBRARY:
        return cuLibraryUnload((CUlibrary)handle);
    default:
        return cuGraphExecDestroy((CUgraphExec)handle);
    }
}

/* What was in the slot is released, or now and then forgotten. */
static void store(struct worker *worker, enum kind kind, uint64_t handle)
{
    uint64_t old = atomic_exchange(some_slot(worker, kind), handle);
    if (old && below(worker, 50))
        OK(release(kind, old, below(worker, 2)));
}

static CUresult map_some_block(struct worker *worker, CUdeviceptr *address)
{
    CUmemGenericAllocationHandle block = atomic_exchange(some_slot(worker, PHYSICAL), 0), again;
    CUresult result = block ? cuMemAddressReserve(address, GRANULE, 0, 0, 0) : CUDA_ERROR_NOT_READY;
    standin_fail_next(CUDA_SUCCESS);
    if (result == CUDA_SUCCESS)
        OK(cuMemMap(*address, GRANULE, 0, block, 0));
    if (result == CUDA_SUCCESS && below(worker, 4) == 0) {
        OK(cuMemRetainAllocationHandle(&again, (void *)*address));
        store(worker, PHYSICAL, again);
    }
    store(worker, PHYSICAL, block);
    return result;
}

static CUresult capture_and_launch(struct worker *worker, CUgraphExec *exec, size_t bytes)
{
    CUstream stream = CU_STREAM_PER_THREAD;
    CUresult result = cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
    if (result != CUDA_SUCCESS)
        return result;
    CUgraph graph;
    CUdeviceptr scratch, kept;
    OK(cuMemAllocAsync(&scratch, bytes, stream));
    OK(cuMemAllocAsync(&kept, bytes + 1, stream));
    OK(cuMemFreeAsync(scratch, stream));
    OK(cuStreamEndCapture(stream, &graph));
    OK(cuGraphInstantiate(exec, graph, CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH));
    OK(cuGraphDestroy(graph));
    size_t launches = below(worker, 3);
    for (size_t i = 0; i < launches; i++)
        OK(cuGraphLaunch(*exec, stream));
    store(worker, POOLED, launches ? kept : 0);
    return result;
}

static CUresult create(struct worker *worker, enum kind kind, void *out)
{
    size_t bytes = 1 + below(worker, 5000), pitch;
    CUmemAllocationProp physical = on_device((int)below(worker, 2));
    CUDA_ARRAY3D_DESCRIPTOR shape = {1 + below(worker, 40), below(worker, 20),    below(worker, 6),
                                     CU_AD_FORMAT_HALF,     1 + below(worker, 4), below(worker, 2)};
    if (below(worker, 30) == 0)
        bytes <<= 40;
    switch (kind) {
    case DEVICE:
        if (below(worker, 3) == 0)
            return cuMemAllocPitch(out, &pitch, bytes, 3, 4);
        return below(worker, 2) ? cuMemAlloc(out, bytes - 1)
                                : cuMemAllocManaged(out, bytes, CU_MEM_ATTACH_GLOBAL);
    case PINNED:
        return cuMemHostAlloc(out, bytes, 0);
    case ARRAY:
        return cuArray3DCreate(out, &shape);
    case MIPMAP:
        return cuMipmappedArrayCreate(out, &shape, below(worker, 9));
    case STREAM:
        return cuStreamCreate(out, 0);
    case TEXTURE:
        return cuTexObjectCreate(out, &(CUDA_RESOURCE_DESC){0}, &(CUDA_TEXTURE_DESC){{0}}, NULL);
    case IPC:
        return cuIpcOpenMemHandle(
            out, (CUipcMemHandle){{(char)(1 + below(worker, 20)), (char)worker->number}}, 0);
    case EXTERNAL:
        return cuImportExternalMemory(out, &(CUDA_EXTERNAL_MEMORY_HANDLE_DESC){.size = bytes});
    case POOLED:
        return cuMemAllocAsync(out, bytes, NULL);
    case PHYSICAL:
        return below(worker, 8) ? cuMemCreate(out, GRANULE, &physical, 0)
                                : cuMemImportFromShareableHandle(out, NULL, 1);
    case MAPPING:
        return map_some_block(worker, out);
    case POOL:
        return cuMemPoolCreate(out, &pool_properties);
    case LIBRARY:
        return cuLibraryLoadData(out, "", NULL, NULL, 0, NULL, NULL, 0);
    default:
        return capture_and_launch(worker, out, 1 + bytes % 5000);
    }
}

static void free_wrongly(struct worker *worker)
{
    uint64_t pointer = atomic_exchange(some_slot(worker, POOLED), 0);
    if (!pointer)
        return;
    refused += cuMemHostUnregister((void *)pointer) != CUDA_SUCCESS;
    refused += cuMemFree(pointer + 1) != CUDA_SUCCESS;
    OK(cuMemFree(pointer));
}

static void replace_context(struct worker *worker)
{
    if (worker->context)
        OK(below(worker, 2) ? cuCtxDestroy(worker->context) : cuCtxDetach(worker->context));
    for (size_t i = 0; thread_count == 1 && i < SLOTS / 2; i++)
        cuMemFree(worker->slots[DEVICE][i]); /* too late */
    memset(worker->slots, 0, sizeof worker->slots);
    OK(cuCtxCreate(&worker->context, NULL, 0, (int)below(worker, 2)));
}

static void *work(void *data)
{
    struct worker *worker = data;
    replace_context(worker);
    for (int step = 0; step < steps; step++) {
        enum kind kind = below(worker, KINDS);
        size_t choice = below(worker, 1000);
        uint64_t handle = 0;
        if (choice == 0) {
            replace_context(worker);
        } else if (choice < 10 && thread_count == 1) {
            free_wrongly(worker);
        } else if (choice < 30 && kind != TEXTURE &&
                   (handle = atomic_exchange(some_slot(worker, kind), 0))) {
            standin_fail_next(CUDA_ERROR_UNKNOWN);
            CHECK(release(kind, handle, false) == CUDA_ERROR_UNKNOWN);
            store(worker, kind, handle);
        } else {
            standin_fail_next(choice < 60 ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_SUCCESS);
            store(worker, kind, create(worker, kind, &handle) == CUDA_SUCCESS ? handle : 0);
        }
    }
    return NULL;
}

int main(int argc, char **argv)
{
    static struct worker workers[16];
    thread_count = (int)strtol(argv[2], NULL, 10);
    steps = (int)strtol(argv[3], NULL, 10);
    OK(cuInit(0));
    for (int i = 0; i < thread_count; i++) {
        workers[i].random = strtoull(argv[1], NULL, 10) * 100 + i;
        workers[i].number = i;
        OK(pthread_create(&workers[i].thread, NULL, work, &workers[i]));
    }
    for (int i = 0; i < thread_count; i++)
        OK(pthread_join(workers[i].thread, NULL));
    struct standin_truth truth;
    standin_truth(&truth);
    printf("%zu %zu %zu %zu %zu\n", truth.live_bytes + truth.torn_bytes, truth.allocations,
           truth.handles, (size_t)refused, truth.peak_bytes);
    return 0;
}
