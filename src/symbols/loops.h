/* Which lines of a Python file lie in a loop. */
#pragma once

enum loop_kind {
    LOOP_NONE,
    LOOP_UNKNOWN,       /* there is no source to tell by */
    LOOP_COMPREHENSION, /* or a call of map */
    LOOP_STATEMENT,     /* for or while */
};

struct loop {
    enum loop_kind kind; /* around the line, in its function; a statement before a comprehension */
    int line;            /* where the outermost one begins */
};

struct loop loops_at(const char *path, int line);
