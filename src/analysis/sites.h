/* Decides what a record's sites mean: leaks, live memory and handles, and why they are alive. */
#pragma once

#include "analysis/findings.h"
#include "symbols/symbols.h"

void sites_analyse(struct findings *findings, struct symbols *symbols);

/* What the site makes and where, as a finding with no kind and no amounts. */
struct finding sites_describe(struct symbols *symbols, const struct record_site *site);
struct related sites_describe_related(struct symbols *symbols, enum role role, record_ref site);
