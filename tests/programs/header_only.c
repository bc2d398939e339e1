#include <gpuleak.h>

int main(void)
{
    gpuleak_pool_alloc(gpuleak_pool_create("pool"), 1, 300);
    return gpuleak_is_loaded() + (int)gpuleak_scope_end(gpuleak_scope_begin(), NULL);
}
