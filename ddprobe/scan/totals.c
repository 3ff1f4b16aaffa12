#include "ddprobe/scan/totals.h"

#include <stdlib.h>
#include <string.h>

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
    dd_buf_free(&totals->void_drafts);
    free(totals->buckets);
    free(totals->least);
    free(totals->greatest);
}

void totals_clear(struct totals *totals)
{
    struct totals empty = totals_make(totals->pairing, totals->bucket_count);
    empty.seconds = totals->seconds;
    totals_free(totals);
    *totals = empty;
}

/* Keys are too many to keep apart. They go straight to the totals, marked with their draft. */
struct totals totals_draft_for(struct totals *totals)
{
    struct totals draft = totals_make(totals->pairing, totals->bucket_count);
    grouper_free(&draft.uncounted);
    draft.uncounted = totals->uncounted;
    draft.drafts = ++totals->drafts;
    return draft;
}

void totals_settle(struct totals *totals, struct totals *draft, bool counts)
{
    for (size_t i = 0; counts && i < draft->bucket_count; i++)
        if (draft->buckets[i].rows)
            totals_add_bucket(totals, i, draft->buckets[i]);
    for (size_t i = 0; counts && i < draft->pairing->key_count; i++)
        totals_add_extremes(totals, i, draft->least[i], draft->greatest[i]);
    if (counts)
        totals_add_keys(totals, draft->null_keys, draft->distinct_keys);
    else
        dd_buf_add_bytes(&totals->void_drafts, &draft->drafts, sizeof draft->drafts);
    draft->uncounted = NULL;
    totals_free(draft);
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
    return grouper_add(totals->uncounted, identity, DD_SOURCE, &totals->drafts,
                       sizeof totals->drafts, err);
}

static void keep_unless_void(void *context, enum dd_side side, struct dd_buf *kept,
                             const char *draft, size_t size)
{
    (void)side;
    const struct totals *totals = context;
    for (size_t at = 0; at < totals->void_drafts.length; at += size)
        if (memcmp(totals->void_drafts.data + at, draft, size) == 0)
            return;
    if (!kept->length)
        dd_buf_add_char(kept, 1);
}

static int count_key(void *context, const struct group *group, struct dd_error *err)
{
    (void)err;
    struct totals *totals = context;
    totals->distinct_keys += !totals->void_drafts.length || group->kept[DD_SOURCE].length;
    return 0;
}

int totals_count_keys(struct totals *totals, struct connections *connections, struct dd_error *err)
{
    const struct grouping grouping = {.fold = totals->void_drafts.length ? keep_unless_void : NULL,
                                      .visit = count_key,
                                      .context = totals,
                                      .connections = connections};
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
