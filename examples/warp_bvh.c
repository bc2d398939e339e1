/* A model of the mesh library in Warp 1.1.1, which never freed the device's copy of a BVH header.
 */
#include "device.h"

enum { HEADER_SIZE = 88, NODE_SIZE = 32 };

struct mesh {
    CUdeviceptr nodes, header;
};

void warp_start(void)
{
    device_open();
}

void warp_stop(void)
{
    device_close();
}

static void bvh_create_device(struct mesh *mesh, size_t triangles)
{
    check(cuMemAllocAsync(&mesh->nodes, 2 * triangles * NODE_SIZE, NULL));
    check(cuMemAllocAsync(&mesh->header, HEADER_SIZE, NULL));
}

struct mesh *mesh_create_device(size_t triangles)
{
    struct mesh *mesh = malloc(sizeof *mesh);
    bvh_create_device(mesh, triangles);
    return mesh;
}

void mesh_destroy_device(struct mesh *mesh, bool fixed)
{
    check(cuMemFreeAsync(mesh->nodes, NULL));
    if (fixed)
        check(cuMemFreeAsync(mesh->header, NULL));
    free(mesh);
}
