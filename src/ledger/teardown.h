/* Orphans: what an owner's teardown took away. Private to src/ledger; needs the shard's lock. */
#pragma once

#include "ledger/shard.h"

/* Makes the resource an orphan if its owner's teardown has begun and nothing else is using it. */
bool teardown_take(struct shard *shard, struct resource *resource);

/* Counts the latest orphan with that key as freed, if there is one of those families. */
bool teardown_free_late(struct shard *shard, struct ledger_key key, unsigned families);
