/* Turns a record's incidents into misuse and oom findings. */
#pragma once

#include "analysis/sites.h"

void incidents_analyse(struct findings *findings, struct symbols *symbols);
