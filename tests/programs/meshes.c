/* A library with state that it makes once, and objects whose header it can be told to lose. */
#include "cuda_client.h"

struct mesh {
    CUdeviceptr nodes, header;
};

static CUdeviceptr table, channels[3];

static void start(void)
{
    if (table)
        return;
    table = allocate(4096);
    for (int i = 0; i < 3; i++)
        channels[i] = allocate(64);
}

struct mesh *mesh_create(void)
{
    struct mesh *mesh = malloc(sizeof *mesh);
    start();
    mesh->nodes = allocate(1000);
    mesh->header = allocate(88);
    return mesh;
}

void mesh_destroy(struct mesh *mesh, int loses)
{
    OK(cuMemFree(mesh->nodes));
    if (!loses)
        OK(cuMemFree(mesh->header));
    free(mesh);
}
