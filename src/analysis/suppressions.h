/* The user's suppressions: lines of KIND:PATTERN, as in LeakSanitizer. */
#pragma once

#include "analysis/findings.h"

struct suppressions {
    const char *path;
    struct suppression *rules;
    size_t count;
};

/* Returns NULL, or what is wrong, with the file's name and the line's number. */
const char *suppressions_read(struct suppressions *suppressions, const char *path);

/* Marks the findings that a rule fits, and lists the rules that fit none. */
void suppressions_apply(const struct suppressions *suppressions, struct findings *findings);

/* A rule that fits the finding and little else. */
const char *suppressions_rule_for(const struct finding *finding);
