/* Decides what a record's sites mean: leaks, growth, garbage, live memory and handles. */
#pragma once

#include "analysis/groups.h"

/* With a scope other than 0, only what that look at a scope found alive, as leaks. */
void sites_analyse(struct findings *findings, struct symbols *symbols, uint32_t scope);
