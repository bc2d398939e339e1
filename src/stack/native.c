#include "stack/native.h"

#include <pthread.h>

#include "base/arena.h"
#include "base/memo.h"
#include "base/slowpath.h"
#include "stack/module.h"

/* A path of return addresses from the innermost frame outward. Most paths continue in one way
 * only, so following first_caller avoids nearly all hashing. */
struct path {
    struct unwind_rule rule;
    uintptr_t return_address;
    struct path *_Atomic first_caller;
};

static struct path *_Atomic root;
static struct memo other_callers; /* by path and return address */
static struct memo first_paths;   /* by return address, to share its rule */

/* Memory that is known to be readable. */
struct window {
    uintptr_t start, size;
};

static THREAD_LOCAL struct window thread_stack;

static __attribute__((noinline)) void find_thread_stack(void)
{
    pthread_attr_t attributes;
    void *start = NULL;
    size_t size = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &start, &size);
        pthread_attr_destroy(&attributes);
    }
    thread_stack = (struct window){(uintptr_t)start | 1, size};
}

static inline struct window window_above(uintptr_t sp)
{
    if (!thread_stack.start)
        find_thread_stack();
    if (sp - thread_stack.start >= thread_stack.size)
        return (struct window){0}; /* a coroutine or a signal stack */
    return (struct window){sp, thread_stack.start + thread_stack.size - sp - sizeof sp};
}

/* Unwind tables can be wrong, and that must not become a crash. */
static inline __attribute__((always_inline)) bool load(struct window *window, uintptr_t address,
                                                       uintptr_t *value)
{
    enum { SMALLEST_PAGE = 4096 };
    if (__builtin_expect(address - window->start >= window->size, 0)) {
        if (!unwinder_readable(address))
            return false;
        *window = (struct window){address & -(uintptr_t)SMALLEST_PAGE, SMALLEST_PAGE - 7};
    }
    *value = *(const uintptr_t *)address;
    return true;
}

static struct path *known_caller(struct path *path, uintptr_t return_address)
{
    struct path *first = atomic_load_explicit(&path->first_caller, memory_order_acquire);
    if (__builtin_expect(first && first->return_address == return_address, 1))
        return first;
    return (struct path *)memo_get(&other_callers, (uintptr_t)path, return_address);
}

static struct unwind_rule rule_for(struct path *path)
{
    const struct path *first = (struct path *)memo_get(&first_paths, path->return_address, 0);
    if (first)
        return first->rule;
    module_at(path->return_address - 1); /* so that its replacement is noticed */
    memo_put(&first_paths, path->return_address, 0, (uintptr_t)path);
    return unwinder_rule(path->return_address);
}

static __attribute__((noinline)) struct path *learn_caller(struct path *path,
                                                           uintptr_t return_address)
{
    slowpath_enter();
    struct path *caller = known_caller(path, return_address);
    if (!caller && (caller = arena_alloc(sizeof *caller))) {
        caller->return_address = return_address;
        caller->rule = rule_for(caller);
        if (!path->first_caller)
            path->first_caller = caller;
        else if (!memo_put(&other_callers, (uintptr_t)path, return_address, (uintptr_t)caller))
            caller = NULL;
    }
    slowpath_leave();
    return caller;
}

/* Returns the whole stack's path, or NULL if a frame needs the plain unwinder. */
static inline __attribute__((always_inline)) struct path *replay(struct native_stack *stack)
{
    /* One instruction past where the registers are read, like a return address. */
    uintptr_t pc, sp, fp = (uintptr_t)__builtin_frame_address(0);
#if defined(__x86_64__)
    __asm__ volatile("mov %%rsp, %1\n\tlea 0(%%rip), %0" : "=r"(pc), "=r"(sp));
#else
    __asm__ volatile("mov %1, sp\n\tadr %0, .+4" : "=r"(pc), "=r"(sp));
#endif
    struct window window = window_above(sp);
    struct path *path = atomic_load_explicit(&root, memory_order_acquire);

    for (size_t depth = 0; path && pc; depth++) {
        if (depth == STACK_MAX_NATIVE) {
            if (stack)
                stack->truncated = true;
            break;
        }
        if (stack)
            stack->frames[stack->depth++] = (struct native_frame){pc - 1, sp};
        struct path *caller = known_caller(path, pc);
        path = caller ? caller : learn_caller(path, pc);
        if (!path)
            break;

        const struct unwind_rule *rule = &path->rule;
        if (__builtin_expect(rule->kind <= UNWIND_FROM_FP, 1)) {
            sp = (rule->kind == UNWIND_FROM_FP ? fp : sp) + rule->cfa;
            if (rule->saved_fp && !load(&window, sp + rule->saved_fp, &fp))
                return NULL;
        } else if (rule->kind == UNWIND_OUTERMOST) {
            break;
        } else if (rule->kind == UNWIND_UNUSUAL || !load(&window, fp + rule->cfa, &sp) ||
                   !load(&window, fp + rule->saved_fp, &fp)) {
            return NULL;
        }
        if (!load(&window, sp + rule->saved_return, &pc))
            return NULL;
        pc = unwinder_plain_address(pc);
    }
    return path;
}

uintptr_t native_identify(void)
{
    return (uintptr_t)replay(NULL);
}

void native_list(struct native_stack *stack)
{
    stack->depth = 0;
    stack->truncated = false;
    if (!replay(stack))
        unwinder_walk(stack);
}

void native_forget(void)
{
    memo_clear(&other_callers);
    memo_clear(&first_paths);
    root = arena_alloc(sizeof(struct path));
}
