/* Turns one process's record into findings. */
#pragma once

#include "analysis/findings.h"
#include "record/reader.h"

/* Adds the process and its findings. Nothing added points into the record. */
void process_analyse(struct findings *findings, const struct record_copy *record);
