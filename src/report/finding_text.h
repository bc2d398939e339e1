/* One finding as the text report shows it. */
#pragma once

#include "analysis/findings.h"
#include "report/stack_text.h"

/* With its stacks, or else on one line. */
void finding_text_write(const struct findings *findings, const struct finding *finding,
                        bool in_full, const struct style *style, FILE *out);

/* The same two without colour, for other formats. The first has no line end. */
const char *finding_text_line(const struct finding *finding);
const char *finding_text_full(const struct findings *findings, const struct finding *finding);
