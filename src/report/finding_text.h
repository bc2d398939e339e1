/* One finding as the text report shows it. */
#pragma once

#include "analysis/findings.h"
#include "report/stack_text.h"

/* With its stacks after a blank line, or else on one line. */
void finding_text_write(const struct findings *findings, const struct finding *finding,
                        bool in_full, const struct style *style, FILE *out);
