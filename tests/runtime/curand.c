/* cuRAND's generators. */
#include "library.h"

enum { STATE_BYTES = 192 << 10 };

int curandCreateGenerator(void **generator, int type)
{
    return handle_create(generator, STATE_BYTES);
}

int curandDestroyGenerator(void *generator)
{
    return handle_destroy(generator);
}
