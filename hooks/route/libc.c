/* Symbols of the C library and the sanitizers that gpuleak stands in front of. */
#include <dlfcn.h>

#include "base/loader.h"
#include "route/generate.h"

HOOK_EXPORT char *dlerror(void)
{
    return loader_error();
}

/* Exported only to be bound to; see rebind.c. */
HOOK_EXPORT void finalize_library(void *library) __asm__("__cxa_finalize");

void finalize_library(void *library)
{
    static void (*_Atomic next)(void *);
    if (!next)
        next = image_next("__cxa_finalize");
    next(library);
}

/* AddressSanitizer refuses to start behind a preload, lest that replace malloc. gpuleak does not.
 */
HOOK_EXPORT const char *sanitizer_defaults(void) __asm__("__asan_default_options");

HOOK_EARLY const char *sanitizer_defaults(void)
{
    return "verify_asan_link_order=0";
}
