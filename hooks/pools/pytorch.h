/* PyTorch's caching allocator, which tells its profiler of every block. */
#pragma once

#include <stdbool.h>

/* Whether an imported symbol is one of those calls. */
bool pytorch_reports_through(const char *symbol);

/* The address that an importer is to call in place of real. */
void *pytorch_bind(const char *symbol, void *real);
