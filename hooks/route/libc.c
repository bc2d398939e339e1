/* The C library's functions that gpuleak stands in front of, besides dlsym. */
#include <stdlib.h>
#include <unistd.h>

#include "route/generate.h"
#include "route/scope.h"

static struct {
    void (*exit_now)(int), (*quick_exit)(int);
    void (*finalize)(void *);
} next;

/* Looked up early, because _exit is called from signal handlers and after vfork. */
static __attribute__((constructor)) void find_next(void)
{
    if (next.finalize)
        return;
    next.exit_now = scope_after_gpuleak("_exit");
    next.quick_exit = scope_after_gpuleak("quick_exit");
    next.finalize = scope_after_gpuleak("__cxa_finalize");
}

HOOK_EXPORT void _exit(int status)
{
    find_next();
    next.exit_now(recorder_cut_short(status));
    __builtin_unreachable();
}

HOOK_EXPORT void _Exit(int status)
{
    _exit(status);
}

HOOK_EXPORT void quick_exit(int status)
{
    find_next();
    next.quick_exit(recorder_cut_short(status));
    __builtin_unreachable();
}

/* Exported only to be bound to; see rebind.c. */
HOOK_EXPORT void finalize_library(void *library) __asm__("__cxa_finalize");

void finalize_library(void *library)
{
    find_next();
    next.finalize(library);
}
