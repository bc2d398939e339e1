/* A planter of graph memory, for the stand-in and for real drivers. */
#include "cuda_client.h"

static CUgraph new_graph(void)
{
    CUgraph graph;
    use_primary(0);
    OK(cuGraphCreate(&graph, 0));
    return graph;
}

static CUdeviceptr add_allocation(CUgraph graph, size_t bytes, CUgraphNode *node)
{
    CUDA_MEM_ALLOC_NODE_PARAMS parameters = {.poolProps = pool_properties, .bytesize = bytes};
    OK(cuGraphAddMemAllocNode(node, graph, NULL, 0, &parameters));
    return parameters.dptr;
}

static CUgraphExec instantiate(CUgraph graph, unsigned flags)
{
    CUgraphExec exec;
    OK(cuGraphInstantiate(&exec, graph, flags));
    OK(cuGraphDestroy(graph));
    return exec;
}

static void launch(CUgraphExec exec, int times)
{
    for (int i = 0; i < times; i++)
        OK(cuGraphLaunch(exec, NULL));
    OK(cuStreamSynchronize(NULL));
}

static void launch_and_destroy(CUgraph graph, int times, unsigned flags)
{
    CUgraphExec exec = instantiate(graph, flags);
    launch(exec, times);
    OK(cuGraphExecDestroy(exec));
}

static void only_a_launch_allocates(void)
{
    CUgraphNode node;
    CUgraph graph = new_graph();
    add_allocation(graph, 1000, &node);
    launch_and_destroy(graph, !frees(1000), 0);
}

static void free_node(void)
{
    CUgraphNode node, last;
    CUgraph graph = new_graph();
    CUdeviceptr pointer = add_allocation(graph, 1000, &node);
    if (frees(1000))
        OK(cuGraphAddMemFreeNode(&last, graph, &node, 1, pointer));
    launch_and_destroy(graph, leaking ? 1 : 3, 0);
}

static void freed_once_per_launch(void)
{
    CUgraphNode node;
    CUgraph graph = new_graph();
    CUdeviceptr pointer = add_allocation(graph, 1000, &node);
    CUgraphExec exec = instantiate(graph, 0);
    for (int i = 0; i < 3; i++) {
        launch(exec, 1);
        if (i < 2 || frees(1000))
            OK(cuMemFree(pointer));
    }
    OK(cuGraphExecDestroy(exec));
}

static void freed_by_the_next_launch(void)
{
    CUgraphNode node;
    CUgraph graph = new_graph();
    CUdeviceptr pointer = add_allocation(graph, 1000, &node);
    launch_and_destroy(graph, 4, CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH);
    if (frees(1000))
        OK(cuMemFreeAsync(pointer, NULL));
}

static void freed_by_another_graph(void)
{
    CUgraphNode node;
    CUgraph first = new_graph(), second = new_graph();
    CUgraphNodeParams allocation = {.type = CU_GRAPH_NODE_TYPE_MEM_ALLOC,
                                    .alloc = {.poolProps = pool_properties, .bytesize = 700}};
    OK(cuGraphAddNode(&node, first, NULL, NULL, 0, &allocation));
    CUgraphNodeParams release = {.type = CU_GRAPH_NODE_TYPE_MEM_FREE,
                                 .free = {allocation.alloc.dptr}};
    OK(cuGraphAddNode(&node, second, NULL, NULL, 0, &release));
    launch_and_destroy(first, 1, 0);
    launch_and_destroy(second, frees(700), 0);
}

static void moved_into_a_parent(void)
{
    CUgraphNode node, last;
    CUgraph child = new_graph(), parent = new_graph();
    CUdeviceptr pointer = add_allocation(child, 300, &node);
    if (frees(300))
        OK(cuGraphAddMemFreeNode(&last, child, &node, 1, pointer));
    CUgraphNodeParams move = {.type = CU_GRAPH_NODE_TYPE_GRAPH,
                              .graph = {child, CU_GRAPH_CHILD_GRAPH_OWNERSHIP_MOVE}};
    OK(cuGraphAddNode(&node, parent, NULL, NULL, 0, &move));
    launch_and_destroy(parent, 1, 0);
}

static void captured(void)
{
    CUstream origin = CU_STREAM_PER_THREAD, joined;
    CUevent event;
    CUgraph graph;
    CUdeviceptr scratch, result;
    use_primary(0);
    OK(cuStreamCreate(&joined, CU_STREAM_NON_BLOCKING));
    OK(cuEventCreate(&event, 0));
    OK(cuStreamBeginCapture(origin, CU_STREAM_CAPTURE_MODE_GLOBAL));
    OK(cuMemAllocAsync(&scratch, 5000, origin));
    OK(cuEventRecord(event, origin));
    OK(cuStreamWaitEvent(joined, event, 0));
    OK(cuMemAllocAsync(&result, 64, joined));
    OK(cuMemFreeAsync(scratch, joined));
    OK(cuEventRecord(event, joined));
    OK(cuStreamWaitEvent(origin, event, 0));
    OK(cuStreamEndCapture(origin, &graph));
    launch_and_destroy(graph, !frees(64), 0);
    OK(cuEventDestroy(event));
    OK(cuStreamDestroy(joined));
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(only_a_launch_allocates),
        CASE(free_node),
        CASE(freed_once_per_launch),
        CASE(freed_by_the_next_launch),
        CASE(freed_by_another_graph),
        CASE(moved_into_a_parent),
        CASE(captured),
    };
    return RUN_PLANTER(cases, argc, argv);
}
