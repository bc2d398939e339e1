/* A record's sites, summed by line: runtimes and threads reach one line by several paths. */
#pragma once

#include "analysis/findings.h"
#include "analysis/growth.h"
#include "symbols/symbols.h"

struct group {
    struct finding what; /* with no kind and no amounts */
    bool is_memory;
    uint64_t created, freed, held;
    struct total alive; /* and not set aside */
    struct total torn, collected, aside[RECORD_ASIDE_COUNT];
    unsigned ever_aside;
    struct record_collection largest_collection;
    uint64_t levels[HISTORY_EPOCHS], highest, rose_at, longest_pause;
    uint64_t alive_in_process; /* also beyond a scope */

    const struct rule *rule; /* these two are the caller's */
    struct finding *finding;

    bool has_size;
    uint64_t key;
    UT_hash_handle hh; /* hh.next is the next group */
};

struct groups {
    struct symbols *symbols;
    uint32_t scope; /* if not 0, alive is only what this look at a scope found */
    struct group *first;
    struct group **by_site; /* sparse, by a site's reference over RECORD_ALIGNMENT */
};

/* Names are slow to look up, so this takes only the sites of calls for which some site is wanted.
 */
void groups_make(struct groups *groups,
                 bool (*is_wanted)(const struct groups *, const struct record_site *));

struct total groups_alive(const struct groups *groups, const struct record_site *site);
void groups_add_levels(uint64_t *sums, const struct record_copy *record,
                       const struct record_site *site);

/* What the site makes and where, as a finding with no kind and no amounts. */
struct finding groups_describe(struct symbols *symbols, const struct record_site *site);
struct related groups_describe_related(struct symbols *symbols, enum role role, record_ref site);

/* How fast a level rose. */
struct rate groups_rate(const struct record_copy *record, const struct growth *growth,
                        uint64_t highest, uint64_t steps);
