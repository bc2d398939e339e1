/* Turns a record's incidents into misuse, oom and pool findings. */
#pragma once

#include "analysis/groups.h"

void incidents_analyse(struct findings *findings, struct symbols *symbols);
