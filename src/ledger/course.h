/*
 * Keeps a site's course up to date. Private to src/ledger. Call each function before the site's
 * counters change.
 */
#pragma once

#include "ledger/lane.h"
#include "record/format.h"

/* On the thread of the site's lane. It also ticks the clock. */
void course_created(struct record_site_entries *entries, struct lane *lane, uint64_t size);

/* On any thread. */
void course_before_free(struct record_site_entries *entries);

/* This free brings what the present cycle collection has freed here to these bytes and count. */
void course_collected(struct record_site_entries *entries, uint64_t bytes, uint32_t count);
