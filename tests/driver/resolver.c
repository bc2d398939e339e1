/* cuGetProcAddress. STANDIN_TRACE prints each look-up and its caller, and STANDIN_VERSION plays a
 * later driver, which has another cuMemAllocPitch. */
#include <dlfcn.h>
#include <stdio.h>

#include "driver.h"
#include "resolver.h"

static int driver_version(void)
{
    const char *version = getenv("STANDIN_VERSION");
    return version ? (int)strtol(version, NULL, 10) : CUDA_VERSION;
}

CUresult cuDriverGetVersion(int *version)
{
    REQUIRE(version, INVALID_VALUE);
    *version = driver_version();
    return CUDA_SUCCESS;
}

static CUresult future_pitch(void)
{
    return CUDA_ERROR_NOT_SUPPORTED;
}

CUresult cuGetProcAddress_v2(const char *name, void **function, int version, cuuint64_t flags,
                             CUdriverProcAddressQueryResult *status)
{
    REQUIRE(name && function && flags <= 2 && version <= driver_version(), INVALID_VALUE);
    Dl_info caller;
    if (getenv("STANDIN_TRACE") && dladdr(__builtin_return_address(0), &caller))
        printf("%s,%d,%d,%s\n", name, version, (int)flags, basename(caller.dli_fname));

    const struct entry_point *best = NULL;
    CUdriverProcAddressQueryResult outcome = CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
    for (const struct entry_point *entry = entry_points; entry->name; entry++) {
        if (strcmp(entry->name, name) != 0)
            continue;
        outcome = CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT;
        /* Rows rise by version, each twin after its original. */
        if (entry->since <= version && (!entry->per_thread || flags == 2))
            best = entry;
    }
    *function = best ? best->function : NULL;
    if (version > CUDA_VERSION && strcmp(name, "cuMemAllocPitch") == 0)
        *function = future_pitch;
    if (status)
        *status = best ? CU_GET_PROC_ADDRESS_SUCCESS : outcome;
    return CUDA_SUCCESS;
}

CUresult cuGetProcAddress(const char *name, void **function, int version, cuuint64_t flags)
{
    CUresult result = cuGetProcAddress_v2(name, function, version, flags, NULL);
    return result || *function ? result : CUDA_ERROR_NOT_FOUND;
}
