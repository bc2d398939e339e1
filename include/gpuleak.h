/*
 * Tells gpuleak what it cannot see, and asks it what it has seen. See gpuleak(3).
 *
 * No link flag is needed. Each function does nothing and returns 0 unless libgpuleak.so is
 * preloaded. All may be called from any thread, but not from a signal handler.
 */
#ifndef GPULEAK_H
#define GPULEAK_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef uint32_t gpuleak_scope;
typedef struct gpuleak_pool gpuleak_pool;

enum { GPULEAK_UNCHECKED = -1 };

/* clang-format off */
#if defined(GPULEAK_DEFINES_ITS_FUNCTIONS)
#define GPULEAK_FUNCTION_(result, name, parameters, arguments) result name parameters;
#else

/* A weak reference, read from the global offset table even in code that is not position
 * independent, where the compiler's own would be settled at link time. */
#if defined(__linux__) && defined(__x86_64__)
#define GPULEAK_FIND_(name, found) __asm__(".weak " #name "\n\t" \
    "mov{q " #name "@GOTPCREL(%%rip), %0| %0, " #name "@GOTPCREL[rip]}" : "=r"(found))
#elif defined(__linux__) && defined(__aarch64__)
#define GPULEAK_FIND_(name, found) __asm__(".weak " #name "\n\t" \
    "adrp %0, :got:" #name "\n\tldr %0, [%0, :got_lo12:" #name "]" : "=r"(found))
#else
#define GPULEAK_FIND_(name, found) (void)0
#endif

/* The wrapper must not have the symbol's name in the object file. */
#if defined(__linux__)
#define GPULEAK_LABEL_(name) __asm__(#name "_if_loaded")
#else
#define GPULEAK_LABEL_(name)
#endif

#define GPULEAK_FUNCTION_(result, name, parameters, arguments) \
    static inline result name parameters GPULEAK_LABEL_(name); \
    static inline result name parameters                       \
    {                                                          \
        result (*found) parameters = NULL;                     \
        GPULEAK_FIND_(name, found);                            \
        GPULEAK_CALL_(result, found, arguments);               \
    }
#endif

#define GPULEAK_CALL_(result, found, arguments) return found ? found arguments : (result)0

GPULEAK_FUNCTION_(int, gpuleak_is_loaded, (void), ())

/* Marks the start of a block of code. Scopes may nest and overlap, and need not be ended. */
GPULEAK_FUNCTION_(gpuleak_scope, gpuleak_scope_begin, (void), ())

/* The bytes that any thread has allocated since then and not freed, or GPULEAK_UNCHECKED. If that
 * is not 0 and report is not NULL, *report may be set to a text, which the caller frees. Set it to
 * NULL first. May be called again for the same scope. */
GPULEAK_FUNCTION_(int64_t, gpuleak_scope_end, (gpuleak_scope scope, char **report), (scope, report))

/* The pool lasts as long as the process, and has its own copy of the name. */
GPULEAK_FUNCTION_(gpuleak_pool *, gpuleak_pool_create, (const char *name), (name))

#undef GPULEAK_CALL_
#define GPULEAK_CALL_(result, found, arguments) if (found) found arguments

/* Writes a report where the options say, as the signal does, and waits for it. */
GPULEAK_FUNCTION_(void, gpuleak_report_now, (void), ())

/* What is alive from that scope counts for no scope any more, but still for the report at exit. */
GPULEAK_FUNCTION_(void, gpuleak_scope_excuse, (gpuleak_scope scope), (scope))

/* The allocation with this address, handle or pool address is kept on purpose. */
GPULEAK_FUNCTION_(void, gpuleak_keep, (uintptr_t address), (address))

/* A driver block, or a part of one, joins the pool until the driver frees it. */
GPULEAK_FUNCTION_(void, gpuleak_pool_reserve, (gpuleak_pool *pool, uintptr_t base, size_t size), (pool, base, size))

/* Call the first after handing out a block, and the second before taking it back. */
GPULEAK_FUNCTION_(void, gpuleak_pool_alloc, (gpuleak_pool *pool, uintptr_t address, size_t size), (pool, address, size))
GPULEAK_FUNCTION_(void, gpuleak_pool_free, (gpuleak_pool *pool, uintptr_t address), (pool, address))

/* The pool could not serve a request. */
GPULEAK_FUNCTION_(void, gpuleak_pool_out_of_memory, (gpuleak_pool *pool, size_t size), (pool, size))

#undef GPULEAK_CALL_
#undef GPULEAK_FIND_
#undef GPULEAK_FUNCTION_
#undef GPULEAK_LABEL_
/* clang-format on */

#ifdef __cplusplus
}
#endif

#endif
