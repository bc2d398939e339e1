/* The native half of Host.java. */
#include "cuda_client.h"

void Java_Host_allocate(void *environment, void *class, unsigned char leak)
{
    use_primary(0);
    CUdeviceptr pointer = allocate(100);
    if (!leak)
        OK(cuMemFree(pointer));
}
