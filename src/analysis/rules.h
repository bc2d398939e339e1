/* What gpuleak knows of libraries that keep memory for themselves, from rules.json. */
#pragma once

#include "analysis/findings.h"
#include "record/reader.h"

enum effect {
    EFFECT_ONE_TIME,        /* hidden while within its bounds */
    EFFECT_FIRST_REQUESTER, /* a pool that is empty at exit unless something leaked */
    EFFECT_CACHE,           /* a pool that is never emptied: cached unless it grows */
    EFFECT_OPAQUE,          /* unchecked, unless a pool of this name has reported its blocks */
    EFFECT_COUNT,
};

enum { RULES_MAX = 64 };

struct rule {
    size_t index;
    const char *name, *reason;
    enum effect effect;
    const char *module, *function, *call, *resource; /* extended shell patterns; NULL for any */
    uint64_t count;                                  /* allowed at each site */
    uint64_t bytes;                                  /* allowed in each process */
};

/* The first rule for that call which fits a frame below the innermost Python one, or NULL. */
const struct rule *rules_match(const struct finding *what);

/* Whether a stack of the record passes through a library that may have an opaque pool. */
bool rules_suspect_opaque(const struct record_copy *record);
