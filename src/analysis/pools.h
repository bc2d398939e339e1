/* Turns a record's pools into figures, cached bytes, and findings for those that grow while idle.
 */
#pragma once

#include "analysis/groups.h"

void pools_analyse(struct findings *findings, struct symbols *symbols, bool with_findings);
