/* Turns one process's record into findings. */
#pragma once

#include "analysis/findings.h"
#include "record/reader.h"

/* Adds the process and its findings. Nothing added points into the record. With a scope other than
 * 0, the findings are what that look at a scope found. */
void process_analyse(struct findings *findings, const struct record_copy *record, uint32_t scope);
