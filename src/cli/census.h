/* What a running process holds by site, kept up to date without taking more memory each time. */
#pragma once

#include "analysis/findings.h"

enum { CENSUS_LOOKS = 6 };

struct census_row {
    struct finding what;
    struct total now;
    uint64_t earlier[CENSUS_LOOKS]; /* bytes, a ring by the number of the look */
    uint64_t key;
    UT_hash_handle hh; /* hh.next is the next row */
};

struct census {
    struct census_row *rows;
    struct census_record *records;
    size_t looks, process_count;
    double times[CENSUS_LOOKS];
    uint64_t used_bytes, cached_bytes, peak_bytes;
};

/* Reads the records again. process_count then says how many are of processes that still run. */
void census_look(struct census *census, const char **paths);

/* Bytes a second, over the last few looks. */
double census_rate(const struct census *census, const struct census_row *row);
