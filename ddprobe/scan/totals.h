/* What a scan learns of one side: plain numbers, whichever method made them. */
#ifndef DDPROBE_TOTALS_H
#define DDPROBE_TOTALS_H

#include <pthread.h>

#include "ddprobe/columns/pairing.h"
#include "ddprobe/scan/grouper.h"

struct bucket {
    int64_t rows;
    uint64_t digest; /* the sum of the rows' hashes, modulo 2^64 */
};

/* Some of one bucket's rows. */
struct bucket_part {
    size_t bucket;
    struct bucket sums;
};

struct totals {
    struct bucket *buckets;
    size_t bucket_count;
    struct bucket all;
    int64_t null_keys, distinct_keys;
    struct grouper *uncounted; /* keys that totals_count_keys() has yet to count, or NULL */
    uint64_t drafts;           /* how many have been made; in a draft, its own number */
    struct dd_buf void_drafts; /* the numbers of those whose keys do not count */
    const struct pairing *pairing;
    char **least, **greatest; /* wire text for each key column; NULL when there is no value */
    double seconds;
    pthread_mutex_t lock; /* each connection adds from its own thread */
};

struct totals totals_make(const struct pairing *pairing, size_t bucket_count);
void totals_free(struct totals *totals);
/* Empties them, to start again. */
void totals_clear(struct totals *totals);

/* Empty totals for one statement to add to. */
struct totals totals_draft_for(struct totals *totals);
/* Frees the draft, after adding it to the totals if it counts. */
void totals_settle(struct totals *totals, struct totals *draft, bool counts);

/* These may be called from any thread. */
void totals_add_bucket(struct totals *totals, size_t bucket, struct bucket part);
void totals_add_buckets(struct totals *totals, const struct bucket_part *parts, size_t count);
void totals_add_keys(struct totals *totals, int64_t null_keys, int64_t distinct_keys);
/* Takes a text that stands for one key, whose repeats count once. */
int totals_add_key(struct totals *totals, const char *identity, struct dd_error *err);
/* Takes wire texts of one key column, either of which may be NULL. */
void totals_add_extremes(struct totals *totals, size_t column, const char *least,
                         const char *greatest);
int64_t totals_rows_so_far(struct totals *totals);

/* Adds those keys to `distinct_keys`, once all statements have completed. */
int totals_count_keys(struct totals *totals, struct connections *connections, struct dd_error *err);
bool totals_agree_at(const struct totals totals[DD_SIDES], size_t bucket);

#endif
