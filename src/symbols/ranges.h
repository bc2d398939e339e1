/* A sorted table of address ranges, because libdw's own searches are linear or need .debug_aranges,
 * which clang leaves out. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct range {
    uint64_t start, end;
    unsigned rank; /* the highest wins among ranges that start together */
    const void *value;
};

struct ranges {
    struct range *items;
    size_t count;
};

void ranges_add(struct ranges *ranges, struct range range);

/* Call once, after adding and before finding. */
void ranges_sort(struct ranges *ranges);

/* The value of the last range that starts at or before address, if it holds it; else NULL. */
const void *ranges_find(const struct ranges *ranges, uint64_t address);
