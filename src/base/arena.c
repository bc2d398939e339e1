#include "base/arena.h"

#include "base/hints.h"
#include <errno.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#ifndef __has_feature
#define __has_feature(name) 0
#endif
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#define ARENA_SANITIZED
#endif

enum { CHUNK_SIZE = 1 << 20, LARGE_BLOCK = 64 << 10, ALIGNMENT = 16 };

struct chunk {
    atomic_size_t used;
    alignas(ALIGNMENT) char bytes[CHUNK_SIZE - ALIGNMENT];
};

static struct chunk *_Atomic current;

static atomic_bool failed;
static _Atomic uint32_t *_Atomic failure_flags;
static _Atomic uint32_t failure_flag;

static void report_failure(void)
{
    _Atomic uint32_t *flags = failure_flags;
    if (failed && flags)
        *flags |= failure_flag;
}

void arena_report_failures(_Atomic uint32_t *flags, uint32_t flag)
{
    failure_flag = flag;
    failure_flags = flags;
    report_failure();
}

void *arena_pages(size_t size)
{
    int error = errno;
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages != MAP_FAILED)
        return pages;
    errno = error;
    failed = true;
    report_failure();
    return NULL;
}

RARE void *arena_alloc(size_t size)
{
    if (size >= LARGE_BLOCK)
        return arena_pages(size);
#ifdef ARENA_SANITIZED
    return calloc(1, size); /* so that each block has guard zones */
#endif
    size = (size + ALIGNMENT - 1) & -(size_t)ALIGNMENT;
    for (;;) {
        struct chunk *chunk = current;
        if (chunk) {
            size_t offset = atomic_fetch_add(&chunk->used, size);
            if (offset + size <= sizeof chunk->bytes)
                return chunk->bytes + offset;
        }
        struct chunk *fresh = arena_pages(sizeof *fresh);
        if (!fresh)
            return NULL;
        if (!atomic_compare_exchange_strong(&current, &chunk, fresh))
            munmap(fresh, sizeof *fresh);
    }
}

void arena_discard(void *block, size_t size)
{
    if (size >= LARGE_BLOCK)
        munmap(block, size);
}

char *arena_strdup(const char *text)
{
    size_t size = strlen(text) + 1;
    char *copy = arena_alloc(size);
    return copy ? memcpy(copy, text, size) : NULL;
}
