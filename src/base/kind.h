/* The kinds of finding. */
#pragma once

enum kind {
#define KIND(constant, name, summary) KIND_##constant,
#include "base/kinds.def"
#undef KIND
    KIND_COUNT
};

const char *kind_name(enum kind kind);

/* In any letter case; KIND_COUNT if there is none. */
enum kind kind_named(const char *name);
