/* Turns one process's record into findings. */
#pragma once

#include "analysis/findings.h"
#include "record/reader.h"

/* Adds the process and its findings. A record that does not say how it ended, and whose process is
 * gone, is taken to have ended as `otherwise`. Nothing added points into the record. */
void process_analyse(struct findings *findings, const struct record_copy *record,
                     enum ending otherwise);
