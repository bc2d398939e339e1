/* A plug-in that is built twice, so that the same address has another name and frame size. */
#include "cuda_client.h"

#ifndef SIZE
#define SIZE 1
#endif

__attribute__((noinline)) static void FUNCTION(void)
{
    volatile char frame[SIZE];
    frame[0] = 0;
    allocate(SIZE + frame[0]);
}

int main(void)
{
    use_primary(0);
    FUNCTION();
    return 0;
}
