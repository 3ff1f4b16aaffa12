#include "ddprobe/diff/regions.h"

#include <stdlib.h>
#include <sys/param.h>

#include "ddprobe/scan/plan.h"

enum {
    OVERSIZED_ROWS = 4 * BUCKET_ROWS,
    HUGE_ROWS = 1000000, /* too many to fetch, even to save a warehouse one scan */
    DEPTH_LIMIT = 4,
    SPLITS_LIMIT = 16, /* with more oversized buckets, reading them costs less than scanning each */
};

void regions_free(struct region **regions)
{
    while (*regions) {
        struct region *region = *regions;
        *regions = region->next;
        free(region->mismatches);
        free(region);
    }
}

bool scope_bills_scans(const struct scope *scope)
{
    return (scope->side[DD_SOURCE].session->traits | scope->side[DD_TARGET].session->traits) &
           DD_BILLS_SCANS;
}

static int by_bucket(const void *wanted, const void *item)
{
    const size_t bucket = *(const size_t *)wanted;
    const struct mismatch *mismatch = item;
    return (bucket > mismatch->bucket) - (bucket < mismatch->bucket);
}

struct mismatch *region_mismatch(const struct region *region, size_t bucket)
{
    return bsearch(&bucket, region->mismatches, region->count, sizeof *region->mismatches,
                   by_bucket);
}

bool region_is_indexed(const struct scope *scope, const struct region *region)
{
    return selection_is_indexed(scope, &region->layout, DD_SOURCE) &&
           selection_is_indexed(scope, &region->layout, DD_TARGET);
}

int64_t mismatch_rows(const struct mismatch *mismatch)
{
    return MAX(mismatch->side[DD_SOURCE].scanned.rows, mismatch->side[DD_TARGET].scanned.rows);
}

bool bucket_kept_its_rows(enum dd_side side, struct bucket before, struct bucket after)
{
    return (after.rows == before.rows && after.digest == before.digest) ||
           (side == DD_TARGET && after.rows > before.rows);
}

/* Without digests, equal counts prove nothing. */
static bool is_proven(const struct scan *scan, size_t bucket)
{
    return scan->digests && totals_agree_at(scan->totals, bucket);
}

/*
 * The size beyond which a bucket is scanned again. Without an index each split is a pass over the
 * table, so there is at most one, and then only if it leaves nothing else to fetch.
 */
static int64_t split_threshold(const struct reader *reader, const struct scan *scan,
                               const struct region *region, int depth)
{
    if (depth == DEPTH_LIMIT || scan->layout.kind == LAYOUT_CLASSES)
        return INT64_MAX;
    size_t unproven = 0;
    size_t oversized = 0;
    for (size_t bucket = 0; bucket <= scan->layout.count; bucket++) {
        unproven += !is_proven(scan, bucket);
        oversized += !is_proven(scan, bucket) && scan_rows_at(scan, bucket) > OVERSIZED_ROWS;
    }
    if (region_is_indexed(reader->scope, region))
        return oversized <= SPLITS_LIMIT ? OVERSIZED_ROWS : INT64_MAX;
    if (unproven > 1 || depth > 0)
        return INT64_MAX;
    return scope_bills_scans(reader->scope) ? HUGE_ROWS : OVERSIZED_ROWS;
}

static struct region *append_region(struct region **regions)
{
    while (*regions)
        regions = &(*regions)->next;
    return *regions = dd_alloc(1, sizeof **regions);
}

static int collect(const struct reader *reader, const struct scan *scan, int depth,
                   struct region *region, struct dd_error *err);

/* Returns 1 if the finer scan found no rows where there were some, which proves nothing. */
static int split(const struct reader *reader, const struct scan *coarse, size_t bucket, int depth,
                 struct region *outer, struct dd_error *err)
{
    struct region *inner = append_region(&outer);
    inner->divided_bucket = bucket;
    inner->divided = (struct bucket_set){.within = outer->within,
                                         .layout = &outer->layout,
                                         .buckets = &inner->divided_bucket,
                                         .count = 1};
    inner->within = &inner->divided;
    struct scan fine DD_CLEANUP(scan_free) = {
        .within = inner->within, .expected_rows = scan_rows_at(coarse, bucket), .digests = true};
    if (plan_bucket(reader, &outer->layout, bucket, fine.expected_rows, &fine.layout, err) ||
        scan_run(&fine, reader, err))
        return -1;
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        const struct bucket before = coarse->totals[side].buckets[bucket];
        if (before.rows && !fine.totals[side].all.rows)
            return 1;
        /* A scan of the whole window leaves a row nowhere to go. */
        if (outer->within || outer->layout.kind != LAYOUT_NONE)
            inner->stirred |= !bucket_kept_its_rows(side, before, fine.totals[side].all);
    }
    return collect(reader, &fine, depth + 1, inner, err);
}

static struct mismatch mismatch_at(const struct scan *scan, size_t bucket)
{
    struct mismatch mismatch = {.bucket = bucket};
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        const struct bucket scanned = scan->totals[side].buckets[bucket];
        mismatch.side[side] = (struct account){.scanned = scanned, .expected = scanned.rows};
    }
    return mismatch;
}

static int collect(const struct reader *reader, const struct scan *scan, int depth,
                   struct region *region, struct dd_error *err)
{
    region->layout = scan->layout;
    region->mismatches = dd_alloc(scan->layout.count + 1, sizeof *region->mismatches);
    const int64_t threshold = split_threshold(reader, scan, region, depth);
    for (size_t bucket = 0; bucket <= scan->layout.count; bucket++) {
        if (is_proven(scan, bucket))
            continue;
        const int kept = scan_rows_at(scan, bucket) > threshold
                             ? split(reader, scan, bucket, depth, region, err)
                             : 1;
        if (kept < 0)
            return -1;
        if (kept)
            region->mismatches[region->count++] = mismatch_at(scan, bucket);
    }
    return 0;
}

int regions_find(const struct reader *reader, const struct scan *scan, bool narrow,
                 struct region **regions, struct dd_error *err)
{
    return collect(reader, scan, narrow ? 0 : DEPTH_LIMIT, append_region(regions), err);
}
