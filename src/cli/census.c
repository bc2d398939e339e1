#include "cli/census.h"

#include <fcntl.h>
#include <time.h>
#include <unistd.h>

#include "analysis/groups.h"

/* A record only grows, so what was learnt of its entries stays true. */
struct census_record {
    const char *path;
    struct symbols symbols;
    struct known_site {
        size_t offset;
        struct census_row *row;
        UT_hash_handle hh;
    } * sites;
    UT_hash_handle hh;
};

static struct census_row *row_for(struct census *census, struct census_record *record,
                                  const struct record_site *site)
{
    size_t offset = (size_t)((const char *)site - (const char *)record->symbols.record->header);
    struct known_site *known;
    HASH_FIND(hh, record->sites, &offset, sizeof offset, known);
    if (known)
        return known->row;
    struct finding what = groups_describe(&record->symbols, site);
    uint64_t key = findings_site_hash(&what);
    known = HEAP_NEW(struct known_site, 1);
    known->offset = offset;
    HASH_ADD(hh, record->sites, offset, sizeof offset, known);
    HASH_FIND(hh, census->rows, &key, sizeof key, known->row);
    if (!known->row) {
        known->row = HEAP_NEW(struct census_row, 1);
        *known->row = (struct census_row){what, .key = key};
        HASH_ADD(hh, census->rows, key, sizeof key, known->row);
    }
    return known->row;
}

static void count_record(struct census *census, const char *path, const struct record_copy *copy)
{
    struct census_record *record;
    HASH_FIND_STR(census->records, path, record);
    if (!record) {
        record = HEAP_NEW(struct census_record, 1);
        record->path = path;
        HASH_ADD_STR(census->records, path, record);
    }
    record->symbols.record = copy;
    for (const struct record_site *site = NULL; (site = record_next(copy, RECORD_SITE, site));) {
        struct total alive = groups_alive(&(struct groups){&record->symbols}, site);
        if (alive.bytes)
            total_add(&row_for(census, record, site)->now, alive);
        census->used_bytes += alive.bytes;
    }
    record->symbols.record = NULL;
    for (const struct record_pool *pool = NULL; (pool = record_next(copy, RECORD_POOL, pool));)
        census->cached_bytes += record_pool_idle(pool);
    if (copy->header->peak_bytes > census->peak_bytes)
        census->peak_bytes = copy->header->peak_bytes;
    census->process_count++;
}

void census_look(struct census *census, const char **paths)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    size_t place = census->looks++ % CENSUS_LOOKS;
    census->times[place] = (double)now.tv_sec + (double)now.tv_nsec / 1e9;
    census->process_count = census->used_bytes = census->cached_bytes = 0;
    for (struct census_row *row = census->rows; row; row = row->hh.next)
        row->now = (struct total){0};

    for (; *paths; paths++) {
        struct record_copy copy;
        int descriptor = open(*paths, O_RDONLY | O_CLOEXEC);
        if (descriptor < 0)
            continue;
        if (record_in_use(descriptor) && !record_read(descriptor, &copy)) {
            count_record(census, *paths, &copy);
            record_release(&copy);
        }
        close(descriptor);
    }
    for (struct census_row *row = census->rows; row; row = row->hh.next)
        row->earlier[place] = row->now.bytes;
}

double census_rate(const struct census *census, const struct census_row *row)
{
    size_t first = census->looks < CENSUS_LOOKS ? 0 : census->looks % CENSUS_LOOKS,
           last = (census->looks - 1) % CENSUS_LOOKS;
    double seconds = census->times[last] - census->times[first];
    return seconds > 0 ? ((double)row->now.bytes - (double)row->earlier[first]) / seconds : 0;
}
