/* Graphs, of which only the memory nodes are kept, and stream capture. */
#include "driver.h"

struct graph_step {
    uintptr_t address;
    size_t bytes;
};

static _Thread_local struct object per_thread_stream;

uintptr_t graph_add_step(struct object *graph, uintptr_t address, size_t bytes)
{
    graph->steps = reallocarray(graph->steps, graph->step_count + 1, sizeof *graph->steps);
    graph->steps[graph->step_count] =
        (struct graph_step){address ? address : address_space(bytes), bytes};
    return graph->steps[graph->step_count++].address;
}

static void copy_steps(struct object *to, const struct object *from)
{
    for (size_t i = 0; i < from->step_count; i++)
        graph_add_step(to, from->steps[i].address, from->steps[i].bytes);
}

CUresult cuGraphCreate(CUgraph *graph, unsigned flags)
{
    ENTER();
    return object_create(GRAPH, 0, false, graph);
}

CUresult cuGraphDestroy(CUgraph graph)
{
    ENTER();
    return object_destroy(GRAPH, (uintptr_t)graph, CUDA_ERROR_INVALID_VALUE);
}

static CUresult add_node(CUgraph handle, CUdeviceptr *address, size_t bytes)
{
    ENTER();
    struct object *graph = object_find(GRAPH, (uintptr_t)handle);
    REQUIRE(graph && (bytes || *address), INVALID_VALUE);
    *address = graph_add_step(graph, bytes ? 0 : *address, bytes);
    return CUDA_SUCCESS;
}

CUresult cuGraphAddMemAllocNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after,
                                size_t count, CUDA_MEM_ALLOC_NODE_PARAMS *parameters)
{
    return add_node(graph, &parameters->dptr, parameters->bytesize);
}

CUresult cuGraphAddMemFreeNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after,
                               size_t count, CUdeviceptr pointer)
{
    return add_node(graph, &pointer, 0);
}

CUresult cuGraphAddNode_v2(CUgraphNode *node, CUgraph handle, const CUgraphNode *after,
                           const CUgraphEdgeData *edges, size_t count,
                           CUgraphNodeParams *parameters)
{
    if (parameters->type == CU_GRAPH_NODE_TYPE_MEM_ALLOC)
        return add_node(handle, &parameters->alloc.dptr, parameters->alloc.bytesize);
    if (parameters->type == CU_GRAPH_NODE_TYPE_MEM_FREE)
        return add_node(handle, &parameters->free.dptr, 0);
    ENTER();
    REQUIRE(parameters->type == CU_GRAPH_NODE_TYPE_GRAPH && parameters->graph.ownership,
            NOT_SUPPORTED);
    struct object *graph = object_find(GRAPH, (uintptr_t)handle),
                  *child = object_find(GRAPH, (uintptr_t)parameters->graph.graph);
    REQUIRE(graph && child, INVALID_VALUE);
    copy_steps(graph, child);
    object_delete(child);
    return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *handle, CUgraph graph_handle,
                                     unsigned long long flags)
{
    ENTER();
    const struct object *graph = object_find(GRAPH, (uintptr_t)graph_handle);
    REQUIRE(handle && graph, INVALID_VALUE);
    struct object *exec = object_new(GRAPH_EXEC, 0, NULL, 0);
    exec->frees_on_launch = flags & CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH;
    copy_steps(exec, graph);
    *handle = (CUgraphExec)exec->handle;
    return CUDA_SUCCESS;
}

CUresult cuGraphExecUpdate_v2(CUgraphExec handle, CUgraph graph_handle,
                              CUgraphExecUpdateResultInfo *reason)
{
    ENTER();
    struct object *exec = object_find(GRAPH_EXEC, (uintptr_t)handle),
                  *graph = object_find(GRAPH, (uintptr_t)graph_handle);
    REQUIRE(exec && graph, INVALID_VALUE);
    REQUIRE(exec->step_count == graph->step_count, GRAPH_EXEC_UPDATE_FAILURE);
    exec->step_count = 0;
    copy_steps(exec, graph);
    return CUDA_SUCCESS;
}

CUresult cuGraphLaunch(CUgraphExec handle, CUstream stream)
{
    ENTER();
    const struct object *exec = object_find(GRAPH_EXEC, (uintptr_t)handle);
    REQUIRE(exec, INVALID_VALUE);
    const struct graph_step *end = exec->steps + exec->step_count;
    for (const struct graph_step *step = exec->steps; step < end; step++)
        REQUIRE(!step->bytes || exec->frees_on_launch || !object_find(POOLED_MEMORY, step->address),
                INVALID_VALUE);
    for (const struct graph_step *step = exec->steps; step < end; step++) {
        object_destroy(POOLED_MEMORY, step->address, CUDA_SUCCESS);
        REQUIRE(!step->bytes || object_new(POOLED_MEMORY, step->bytes, NULL, step->address),
                OUT_OF_MEMORY);
    }
    return CUDA_SUCCESS;
}

CUresult cuGraphLaunch_ptsz(CUgraphExec exec, CUstream stream)
{
    return cuGraphLaunch(exec, stream);
}

CUresult cuGraphExecDestroy(CUgraphExec exec)
{
    ENTER();
    return object_destroy(GRAPH_EXEC, (uintptr_t)exec, CUDA_ERROR_INVALID_VALUE);
}

static struct object *find_stream(CUstream stream)
{
    return stream == CU_STREAM_PER_THREAD ? &per_thread_stream
                                          : object_find(STREAM, (uintptr_t)stream);
}

struct object *stream_capture(CUstream stream)
{
    return find_stream(stream) ? find_stream(stream)->graph : NULL;
}

CUresult cuStreamBeginCapture_v2(CUstream handle, CUstreamCaptureMode mode)
{
    ENTER();
    struct object *stream = find_stream(handle);
    REQUIRE(stream, STREAM_CAPTURE_UNSUPPORTED);
    REQUIRE(!stream->graph, ILLEGAL_STATE);
    stream->graph = object_new(GRAPH, 0, NULL, 0);
    return CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream handle, CUgraph *graph)
{
    ENTER();
    struct object *captured = stream_capture(handle);
    REQUIRE(captured && graph, ILLEGAL_STATE);
    *graph = (CUgraph)captured->handle;
    find_stream(handle)->graph = NULL;
    if (captured->joined)
        objects_leave_capture(captured);
    return CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status)
{
    return cuStreamGetCaptureInfo(stream, status, &(cuuint64_t){0});
}

CUresult cuStreamGetCaptureInfo(CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id)
{
    return cuStreamGetCaptureInfo_v3(stream, status, id, NULL, NULL, NULL, NULL);
}

CUresult cuStreamGetCaptureInfo_v3(CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id,
                                   CUgraph *graph, const CUgraphNode **nodes,
                                   const CUgraphEdgeData **edges, size_t *count)
{
    ENTER();
    const struct object *captured = stream_capture(stream);
    *status = captured ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE;
    if (id)
        *id = (uintptr_t)captured;
    if (graph)
        *graph = captured ? (CUgraph)captured->handle : NULL;
    if (nodes)
        *nodes = NULL;
    if (edges)
        *edges = NULL;
    if (count)
        *count = 0;
    return CUDA_SUCCESS;
}

/* A stream joins a capture by waiting for an event that was recorded in it. */
CUresult cuEventRecord(CUevent handle, CUstream stream)
{
    ENTER();
    struct object *event = object_find(EVENT, (uintptr_t)handle);
    REQUIRE(event, INVALID_HANDLE);
    event->graph = stream_capture(stream);
    if (event->graph)
        event->graph->joined = true;
    return CUDA_SUCCESS;
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent handle, unsigned flags)
{
    ENTER();
    const struct object *event = object_find(EVENT, (uintptr_t)handle);
    REQUIRE(event, INVALID_HANDLE);
    if (event->graph && find_stream(stream))
        find_stream(stream)->graph = event->graph;
    return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture_v2_ptsz(CUstream stream, CUstreamCaptureMode mode)
{
    return cuStreamBeginCapture_v2(per_thread(stream), mode);
}

CUresult cuStreamEndCapture_ptsz(CUstream stream, CUgraph *graph)
{
    return cuStreamEndCapture(per_thread(stream), graph);
}

CUresult cuEventRecord_ptsz(CUevent event, CUstream stream)
{
    return cuEventRecord(event, per_thread(stream));
}

CUresult cuStreamWaitEvent_ptsz(CUstream stream, CUevent event, unsigned flags)
{
    return cuStreamWaitEvent(per_thread(stream), event, flags);
}
