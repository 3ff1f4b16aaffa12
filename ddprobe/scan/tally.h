/* The one aggregate query that serves every check, and the sum of its answers. */
#ifndef DDPROBE_TALLY_H
#define DDPROBE_TALLY_H

#include <pthread.h>

#include "ddprobe/comparison/comparison.h"
#include "ddprobe/scan/chunks.h"

struct bucket {
    int64_t rows;
    uint64_t digest; /* the sum of the rows' hashes, modulo 2^64 */
};

struct tally {
    const struct comparison *comparison;
    const struct grid *grid;
    enum dd_side side;
    bool digests, key_checks; /* what is computed besides counts */

    char *label, *aggregates; /* worded once, since wording needs an idle connection */
    pthread_mutex_t lock;     /* each lane adds from its own thread */
    struct bucket *buckets;
    struct bucket total;
    int64_t null_keys, distinct_keys;
    char **least, **greatest; /* wire text for each key column; NULL when there is no value */
    double seconds;
};

/* Set the first five members first. */
void tally_init(struct tally *tally);
void tally_free(struct tally *tally);

/* The query over the window's rows in the chunk that meet `within`, which may be NULL. */
char *tally_query(const struct tally *tally, const char *within, const struct chunk *chunk);
size_t tally_width(const struct tally *tally);
/* Adds one row of the answer, and its count of rows to `rows`. */
int tally_add(struct tally *tally, const char *const *cells, int64_t *rows, struct dd_error *err);

#endif
