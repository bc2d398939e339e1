/* The ledger's storage: uthash tables, sharded by handle. Private to src/ledger. */
#pragma once

#include <pthread.h>

#include "base/arena.h"
#include "base/hash.h"
#include "ledger/ledger.h"

/* Buckets come from the arena too. It cannot take small ones back, which at most doubles them. */
#define uthash_malloc(size) arena_alloc(size)
#define uthash_free(memory, size) arena_discard(memory, size)
#define HASH_NONFATAL_OOM 1
#include <uthash.h>

enum { SHARD_GRAVES = 1024, TALLY_SIZES = 32 };

/*
 * The handle, bytes, site, family and held never change during a resource's life. All else belongs
 * to the lock of the handle's shard.
 */
struct resource {
    UT_hash_handle hh;
    uint64_t handle;
    uint64_t bytes : 48, space : 8, family : 8;
    union {
        uint64_t owner;
        struct resource *held;    /* if holds_another */
        struct resource *earlier; /* an orphan's: the one before it with this handle */
    };
    struct tally *tally;
    record_ref site, last_release;
    uint32_t references;    /* the program's */
    uint32_t holders;       /* other resources */
    uint32_t era;           /* of scopes, at its creation */
    unsigned releases : 14; /* begun and not ended */
    unsigned grave : 10;    /* its place among the shard's graves, if that still points here */
    unsigned aside : 3;
    bool listed : 1, holds_another : 1;
    bool doomed : 1;    /* its owner's teardown has begun */
    bool only_held : 1; /* counted in its site's `held` */
    bool dead : 1;      /* listed only so that a second free can be recognised */
};

/* Added to a space: where its resources wait for a late free after their owner's teardown. */
enum { SHARD_ORPHANS = LEDGER_SPACES, SHARD_COUNT = 64 };

struct shard {
    alignas(64) pthread_mutex_t lock;
    struct resource *spare;
    struct resource *tables[2 * LEDGER_SPACES];
    struct tally *spare_tallies[TALLY_SIZES];
    struct resource **graves; /* a ring of the latest dead */
    unsigned next_grave;
};

extern struct shard shards[SHARD_COUNT];

void shard_reset_all(void);

/* Locks the shard that holds handle, as all that follows requires. */
static inline struct shard *shard_lock(uint64_t handle)
{
    struct shard *shard = &shards[hash_mix(handle) >> 32 & (SHARD_COUNT - 1)];
    pthread_mutex_lock(&shard->lock);
    return shard;
}

static inline void shard_unlock(struct shard *shard)
{
    pthread_mutex_unlock(&shard->lock);
}

/* An unlisted resource with unset fields, or NULL; and its way back. */
struct resource *shard_new(struct shard *shard);
void shard_recycle(struct shard *shard, struct resource *resource);

struct resource *shard_find(struct shard *shard, unsigned space, uint64_t handle);

/* Lists the resource under its space and handle. It stays unlisted if memory is short. */
void shard_list(struct shard *shard, struct resource *resource);
void shard_unlist(struct shard *shard, struct resource *resource);

/* Keeps a resource that has ended listed, until SHARD_GRAVES later ones have. */
void shard_bury(struct shard *shard, struct resource *resource);

/* The first resource of a space; hh.next leads to the others. */
struct resource *shard_first(struct shard *shard, unsigned space);

/* The one that was listed last; hh.prev leads back through the others to one with the handle 0. */
struct resource *shard_last(struct shard *shard, unsigned space);
