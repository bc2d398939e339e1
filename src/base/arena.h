/* Memory for the recorder that stays clear of the program's heap. All keep errno. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Has *flags |= flag done at every failure, and at once if there was one. NULL stops that. */
void arena_report_failures(_Atomic uint32_t *flags, uint32_t flag);

/* Zeroed, 16-byte aligned; NULL when the system refuses. Takes no lock. */
void *arena_alloc(size_t size);

/* Says that a block is no longer used. Only large ones go back to the system. */
void arena_discard(void *block, size_t size);

/* A copy of text in the arena, or NULL. */
char *arena_strdup(const char *text);

/* Zeroed pages that the caller gives back with munmap, or NULL. */
void *arena_pages(size_t size);
