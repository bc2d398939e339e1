/* Makes the real CUDA runtime load the driver. */
#include <stddef.h>

int cudaMalloc(void **pointer, size_t bytes);

int main(void)
{
    void *pointer;
    cudaMalloc(&pointer, 16);
    return 0;
}
