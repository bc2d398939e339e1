/* Usage: mesh_client once|twice. Makes meshes with meshes.c, uses them and destroys them. */
#include "cuda_client.h"

struct mesh *mesh_create(void);
void mesh_destroy(struct mesh *mesh, int loses);

int main(int argc, char **argv)
{
    struct mesh *meshes[3];
    int losing = argc > 1 && strcmp(argv[1], "twice") == 0 ? 2 : 0;
    use_primary(0);
    meshes[0] = mesh_create();
    for (int i = 1; i <= losing; i++)
        meshes[i] = mesh_create();
    OK(cuLaunchKernel(NULL, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL));
    for (int i = 0; i <= losing; i++)
        mesh_destroy(meshes[i], i > 0);
    return 0;
}
