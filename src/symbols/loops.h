/* Which lines of a Python file lie in a loop. */
#pragma once

#include <stdbool.h>

enum loop_kind {
    LOOP_NONE,
    LOOP_UNKNOWN,       /* there is no source to tell by */
    LOOP_COMPREHENSION, /* or a call of map */
    LOOP_STATEMENT,     /* for or while */
};

struct loop {
    enum loop_kind kind; /* around the line, in its function; a statement before a comprehension */
    int line;            /* where the outermost one begins */
    bool calls_twice;    /* the line names one function in two calls, as in f(), f() */
};

struct loop loops_at(const char *path, int line);
