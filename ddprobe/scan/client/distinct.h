/* Counts the distinct keys among any number of rows, in flat memory, from 128-bit hashes of them.
 */
#ifndef DDPROBE_DISTINCT_H
#define DDPROBE_DISTINCT_H

#include <stdint.h>

#include "libcommon/core/error.h"

enum {
    DISTINCT_BINS = 256
};

struct key_hash {
    uint64_t low, high;
};

struct distinct;

/* At most `table_keys` hashes are held for counting at one time. */
struct distinct *distinct_new(size_t table_keys);
void distinct_free(struct distinct **distinct);
/* If the hash cannot be kept, counting fails and says why. */
void distinct_add(struct distinct *distinct, struct key_hash hash);
/* Adds one bin's distinct hashes to `count`. The bins are disjoint, so their counts add up. */
int distinct_count_bin(struct distinct *distinct, size_t bin, int64_t *count, struct dd_error *err);

#endif
