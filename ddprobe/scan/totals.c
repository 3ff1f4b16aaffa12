#include "ddprobe/scan/totals.h"

#include <stdlib.h>

#include "ddprobe/columns/value.h"

struct totals totals_make(const struct pairing *pairing, size_t bucket_count)
{
    return (struct totals){
        .buckets = dd_alloc(bucket_count, sizeof(struct bucket)),
        .bucket_count = bucket_count,
        .uncounted = grouper_new(),
        .pairing = pairing,
        .least = dd_alloc(pairing->key_count, sizeof(char *)),
        .greatest = dd_alloc(pairing->key_count, sizeof(char *)),
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
}

void totals_free(struct totals *totals)
{
    for (size_t i = 0; totals->pairing && i < totals->pairing->key_count; i++) {
        free(totals->least[i]);
        free(totals->greatest[i]);
    }
    grouper_free(&totals->uncounted);
    free(totals->buckets);
    free(totals->least);
    free(totals->greatest);
}

/* Neither can fail on a default mutex that is used properly. */
static void lock(struct totals *totals)
{
    (void)pthread_mutex_lock(&totals->lock);
}

static void unlock(struct totals *totals)
{
    (void)pthread_mutex_unlock(&totals->lock);
}

void totals_add_buckets(struct totals *totals, const struct bucket_part *parts, size_t count)
{
    lock(totals);
    for (const struct bucket_part *part = parts; part < parts + count; part++) {
        totals->buckets[part->bucket].rows += part->sums.rows;
        totals->buckets[part->bucket].digest += part->sums.digest;
        totals->all.rows += part->sums.rows;
        totals->all.digest += part->sums.digest;
    }
    unlock(totals);
}

void totals_add_bucket(struct totals *totals, size_t bucket, struct bucket part)
{
    totals_add_buckets(totals, &(struct bucket_part){bucket, part}, 1);
}

void totals_add_keys(struct totals *totals, int64_t null_keys, int64_t distinct_keys)
{
    lock(totals);
    totals->null_keys += null_keys;
    totals->distinct_keys += distinct_keys;
    unlock(totals);
}

int totals_add_key(struct totals *totals, const char *identity, struct dd_error *err)
{
    return grouper_add(totals->uncounted, identity, DD_SOURCE, "", 0, err);
}

static int count_key(void *context, const struct group *group, struct dd_error *err)
{
    (void)group;
    (void)err;
    struct totals *totals = context;
    totals->distinct_keys++;
    return 0;
}

int totals_count_keys(struct totals *totals, struct connections *connections, struct dd_error *err)
{
    const struct grouping grouping = {
        .visit = count_key, .context = totals, .connections = connections};
    const int failed = grouper_each(totals->uncounted, &grouping, err);
    grouper_free(&totals->uncounted);
    return failed;
}

static void keep_extreme(char **kept, const char *seen, enum dd_type form, int direction)
{
    if (seen && (!*kept || value_compare(form, seen, *kept) * direction > 0)) {
        free(*kept);
        *kept = dd_strdup(seen);
    }
}

void totals_add_extremes(struct totals *totals, size_t column, const char *least,
                         const char *greatest)
{
    const enum dd_type form = totals->pairing->pairs[column].rule.form;
    lock(totals);
    keep_extreme(&totals->least[column], least, form, -1);
    keep_extreme(&totals->greatest[column], greatest, form, 1);
    unlock(totals);
}

int64_t totals_rows_so_far(struct totals *totals)
{
    lock(totals);
    const int64_t rows = totals->all.rows;
    unlock(totals);
    return rows;
}

bool totals_agree_at(const struct totals totals[DD_SIDES], size_t bucket)
{
    const struct bucket *source = &totals[DD_SOURCE].buckets[bucket];
    const struct bucket *target = &totals[DD_TARGET].buckets[bucket];
    return source->rows == target->rows && source->digest == target->digest;
}
