/*
 * Hashes are dealt into the bins of a spool, which spills to a temporary file. Equal hashes land in
 * the same bin, so each bin is counted by itself, in a hash table. A bin that is too large for the
 * table is read several times, for one share of its hashes each time.
 */
#include "ddprobe/scan/client/distinct.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "ddprobe/scan/spool.h"

struct distinct {
    struct spool *spool;
    size_t table_keys;
    uint64_t added[DISTINCT_BINS];
    bool failed;
    struct dd_error error;
};

/* One reading of a bin. The table is open-addressed, and a zeroed slot is empty. */
struct counting {
    struct key_hash *slots;
    size_t slot_count; /* a power of two */
    size_t used;
    uint64_t share, shares;
};

struct distinct *distinct_new(size_t table_keys)
{
    struct distinct *distinct = dd_alloc(1, sizeof *distinct);
    distinct->spool = spool_new(DISTINCT_BINS);
    distinct->table_keys = table_keys;
    return distinct;
}

void distinct_free(struct distinct **distinct)
{
    if (*distinct)
        spool_free(&(*distinct)->spool);
    free(*distinct);
    *distinct = NULL;
}

void distinct_add(struct distinct *distinct, struct key_hash hash)
{
    const size_t bin = hash.high % DISTINCT_BINS;
    hash.high |= 1; /* The bin already tells this bit, and now no hash looks like an empty slot. */
    distinct->added[bin]++;
    if (!distinct->failed && spool_add(distinct->spool, bin, &hash, sizeof hash, &distinct->error))
        distinct->failed = true;
}

static int count_hash(void *context, const char *record, size_t length, struct dd_error *err)
{
    (void)length;
    struct counting *counting = context;
    struct key_hash hash;
    memcpy(&hash, record, sizeof hash);
    if (hash.high / DISTINCT_BINS % counting->shares != counting->share)
        return 0;
    const size_t mask = counting->slot_count - 1;
    size_t at = hash.low & mask;
    for (; counting->slots[at].high; at = (at + 1) & mask)
        if (counting->slots[at].low == hash.low && counting->slots[at].high == hash.high)
            return 0;
    if (++counting->used == counting->slot_count)
        return dd_fail(err, "cannot count the distinct keys: their hashes are not evenly spread");
    counting->slots[at] = hash;
    return 0;
}

int distinct_count_bin(struct distinct *distinct, size_t bin, int64_t *count, struct dd_error *err)
{
    if (distinct->failed) {
        *err = distinct->error;
        return -1;
    }
    struct counting counting = {
        .slot_count = 64,
        .shares = distinct->added[bin] / distinct->table_keys + 1,
    };
    while (counting.slot_count < 2 * (distinct->added[bin] / counting.shares + 1))
        counting.slot_count *= 2;
    for (; counting.share < counting.shares; counting.share++) {
        dd_auto_free struct key_hash *slots = dd_alloc(counting.slot_count, sizeof *slots);
        counting.slots = slots;
        counting.used = 0;
        if (spool_each(distinct->spool, bin, count_hash, &counting, err))
            return -1;
        *count += (int64_t)counting.used;
    }
    return 0;
}
