/* A mesh library that finds the driver as the CUDA runtime does. */
#include <cuda.h>
#include <dlfcn.h>
#include <stdbool.h>

#include "client.h"

static struct {
    __typeof__(cuMemAllocAsync) *allocate;
    __typeof__(cuMemFreeAsync) *free;
    __typeof__(cuCtxDestroy) *destroy;
    CUcontext context;
} driver;

struct bvh {
    CUdeviceptr header, nodes;
};

struct mesh {
    CUdeviceptr points;
    struct bvh bvh;
};

static void *find(const char *name, int version)
{
    __typeof__(cuGetProcAddress) *resolve =
        dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuGetProcAddress_v2");
    void *function;
    OK(resolve("cuGetProcAddress", (void **)&resolve, 12000, 0, NULL));
    OK(resolve(name, &function, version, 0, NULL));
    return function;
}

void geometry_start(void)
{
    OK(((__typeof__(cuInit) *)find("cuInit", 2000))(0));
    OK(((CUresult(*)(CUcontext *, unsigned, CUdevice))find("cuCtxCreate", 3020))(&driver.context, 0,
                                                                                 0));
    driver.allocate = find("cuMemAllocAsync", 11020);
    driver.free = find("cuMemFreeAsync", 11020);
    driver.destroy = find("cuCtxDestroy", 4000);
}

void geometry_stop(void)
{
    OK(driver.destroy(driver.context));
}

static inline void bvh_create(struct bvh *bvh)
{
    OK(driver.allocate(&bvh->nodes, 1024, NULL));
    OK(driver.allocate(&bvh->header, 88, NULL)); /* the header */
}

struct mesh *mesh_create(void)
{
    struct mesh *mesh = malloc(sizeof *mesh);
    OK(driver.allocate(&mesh->points, 4096, NULL));
    bvh_create(&mesh->bvh); /* the tree */
    return mesh;
}

void mesh_destroy(struct mesh *mesh, bool fixed)
{
    OK(driver.free(mesh->points, NULL));
    OK(driver.free(mesh->bvh.nodes, NULL));
    if (fixed)
        OK(driver.free(mesh->bvh.header, NULL));
    free(mesh);
}
