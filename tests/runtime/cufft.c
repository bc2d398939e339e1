/* cuFFT's plans, which are numbers. None needs a workspace. */
#include <stdatomic.h>

#include "library.h"

enum { MAX_PLANS = 8192, PLAN_BYTES = 16 << 10, INVALID_PLAN = 1 };

static void *_Atomic plans[MAX_PLANS];

int cufftCreate(int *plan)
{
    void *tables;
    if (handle_create(&tables, PLAN_BYTES))
        return LIBRARY_FAILED;
    for (*plan = 1; *plan < MAX_PLANS; ++*plan) {
        void *vacant = NULL;
        if (atomic_compare_exchange_strong(&plans[*plan], &vacant, tables))
            return 0;
    }
    handle_destroy(tables);
    return LIBRARY_FAILED;
}

int cufftDestroy(int plan)
{
    void *tables = plan > 0 && plan < MAX_PLANS ? atomic_exchange(&plans[plan], NULL) : NULL;
    return tables ? handle_destroy(tables) : INVALID_PLAN;
}

int cufftGetVersion(int *version)
{
    *version = 12000;
    return 0;
}

int cufftMakePlan1d(int plan, int size, int type, int batch, size_t *workspace_bytes)
{
    *workspace_bytes = 0;
    return 0;
}

int cufftMakePlanMany(int plan, int rank, void *sizes, void *in, int in_stride, int in_distance,
                      void *out, int out_stride, int out_distance, int type, int batch,
                      size_t *workspace_bytes)
{
    *workspace_bytes = 0;
    return 0;
}

int cufftMakePlanMany64(int plan, int rank, void *sizes, void *in, long long in_stride,
                        long long in_distance, void *out, long long out_stride,
                        long long out_distance, int type, long long batch, size_t *workspace_bytes)
{
    *workspace_bytes = 0;
    return 0;
}

int cufftXtMakePlanMany(int plan, int rank, void *sizes, void *in, long long in_stride,
                        long long in_distance, int in_type, void *out, long long out_stride,
                        long long out_distance, int out_type, long long batch,
                        size_t *workspace_bytes, int type)
{
    *workspace_bytes = 0;
    return 0;
}
