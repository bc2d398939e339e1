/*
 * The one set of findings that every format shows. Start from a zeroed struct, add to it, and
 * conclude. Texts are valid UTF-8 and live on the heap of heap.h.
 */
#pragma once

#include "base/heap.h"
#include "base/kind.h"
#include "base/options.h"
#include "record/format.h"
#include "symbols/frame.h"

enum ending { ENDED_UNKNOWN, ENDED_EXIT, ENDED_SIGNAL, ENDED_EXEC, ENDED_RUNNING, ENDING_COUNT };

struct process {
    int pid;
    const char *host;
    const char **command;
    size_t word_count;
    enum ending ended;
};

enum role { ROLE_HOLDER, ROLE_RETAIN, ROLE_RELEASE, ROLE_FIRST_FREE, ROLE_ALLOCATION, ROLE_COUNT };

/* Another stack that explains a finding. */
struct related {
    enum role role;
    const char *call, *description; /* of what a holder or an allocation is; else NULL */
    struct stack stack;
    uint64_t count, bytes;
};

struct finding {
    enum kind kind;
    const char *api, *call, *resource, *description; /* NULL for an unchecked run */
    const char *message;                             /* or NULL */
    int device;
    struct stack stack;

    uint64_t bytes, count; /* of misuse and oom: the largest size, and how often */
    uint64_t size;         /* of each, or 0 if they differ */
    uint64_t created;      /* by this site in all */
    uint64_t torn_down;    /* how many of count went with their context */

    uint64_t released;        /* how many of count only their holders keep alive */
    uint64_t held_bytes;      /* by the process when an allocation failed */
    struct related **related; /* after concluding: by role, then largest first */
    size_t related_count;

    /* Set here. */
    uint64_t id;
    bool fails;
    uint64_t site_hash;
    UT_hash_handle hh;
};

struct findings {
    struct process *processes;
    size_t process_count;
    const char **remarks;
    size_t remark_count;
    uint64_t allocations, peak_bytes;

    struct finding *by_site;
    struct related_index *related_by_site;
    struct finding **all; /* after concluding: failing ones first, then by kind and size */
    size_t count;

    /* Set by concluding. */
    struct total {
        uint64_t bytes, count, sites;
    } totals[KIND_COUNT];
    uint64_t max_leak;
    bool failed;
};

/* Merges it into the finding for the same kind and site, and returns that. One with a count of 0
 * only adds to `created`, and gives NULL if there is no such finding. */
struct finding *findings_add(struct findings *findings, const struct finding *finding);

/* Merges it into those of a finding from findings_add, by role and site. */
void findings_relate(struct findings *findings, struct finding *finding,
                     const struct related *related);

void findings_add_unchecked(struct findings *findings, const char *message);
void findings_add_remark(struct findings *findings, const char *remark);
void findings_add_totals(struct findings *findings, uint64_t allocations, uint64_t peak_bytes);

/* Sums, sorts and gives the verdict. */
void findings_conclude(struct findings *findings, const struct options *options);
