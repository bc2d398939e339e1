/* A stack as the text report shows it: folded, aligned, and with the user's line marked. */
#pragma once

#include <stdio.h>

#include "symbols/frame.h"

/* Escape sequences, or empty strings where there is no colour. */
struct style {
    const char *bold, *faint, *red, *green, *plain;
};

void stack_text_write(const struct stack *stack, size_t max_lines, const struct style *style,
                      FILE *out);

/* "mesh.py:9 in <module>" for the frame to look at first, or "" if there is none. */
const char *stack_text_place(const struct stack *stack);
