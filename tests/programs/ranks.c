/* An MPI job in which rank 2 leaks. */
#include <mpi.h>

#include "cuda_client.h"

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    use_primary(0);
    CUdeviceptr halo = allocate(4096);
    if (rank != 2)
        OK(cuMemFree(halo));
    OK(cuDevicePrimaryCtxRelease(0));
    return MPI_Finalize();
}
