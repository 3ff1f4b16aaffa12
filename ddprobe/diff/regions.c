/*
 * A bucket that differs is fetched whole, so a large one is first scanned again with finer buckets.
 * Through an index each is split by itself, for a few short statements. That stops once it is plain
 * that drift is dense, or that the limit will end the search. Without an index a split is a pass
 * over the table, so there is at most one, which takes all the buckets that differ.
 */
#include "ddprobe/diff/regions.h"

#include <stdlib.h>
#include <sys/param.h>

#include "ddprobe/scan/plan.h"

enum {
    OVERSIZE = 4, /* times the rows that a bucket was meant for */
    FEW_SPLITS = 16,
    WORTH_A_SPLIT = 16 * BUCKET_ROWS, /* rows, where more than a few buckets are oversized */
    WORTH_A_PASS = 100000,
    WORTH_A_BILL = 1000000, /* too many to fetch, even to save a warehouse one scan */
    VAIN_SPLITS_LIMIT = 4,  /* in a row, that each left most of their rows to be fetched */
    DEPTH_LIMIT = 4,
};

void regions_free(struct region **regions)
{
    while (*regions) {
        struct region *region = *regions;
        *regions = region->next;
        free(region->mismatches);
        free(region->divided_buckets);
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
    if (!region->count)
        return NULL;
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

static struct mismatch mismatch_at(const struct scan *scan, size_t bucket)
{
    struct mismatch mismatch = {.bucket = bucket};
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        const struct bucket scanned = scan->totals[side].buckets[bucket];
        mismatch.side[side] = (struct account){.scanned = scanned, .expected = scanned.rows};
    }
    return mismatch;
}

struct narrowing {
    const struct reader *reader;
    struct region **end;      /* of the list */
    int64_t mismatches, rows; /* that are to be fetched so far */
};

static struct region *append_region(struct narrowing *narrowing)
{
    struct region *region = *narrowing->end = dd_alloc(1, sizeof *region);
    narrowing->end = &region->next;
    return region;
}

static void add_mismatch(struct narrowing *narrowing, struct region *region,
                         const struct scan *scan, size_t bucket)
{
    if (!(region->count & (region->count - 1))) /* it is 0 or a power of two */
        region->mismatches =
            dd_resize(region->mismatches, 2 * region->count + 1, sizeof *region->mismatches);
    region->mismatches[region->count++] = mismatch_at(scan, bucket);
    narrowing->mismatches++;
    narrowing->rows += scan_rows_at(scan, bucket);
}

static int collect(struct narrowing *narrowing, const struct scan *scan, int depth,
                   struct region *region, struct dd_error *err);

/* Returns 1 if the finer scan found no rows where there were some, which proves nothing. */
static int split(struct narrowing *narrowing, const struct scan *coarse, const size_t *buckets,
                 size_t count, int depth, struct region *outer, struct dd_error *err)
{
    const struct reader *reader = narrowing->reader;
    struct region *inner = append_region(narrowing);
    inner->divided_buckets = dd_alloc(count, sizeof *buckets);
    inner->divided = (struct bucket_set){.within = outer->within,
                                         .layout = &outer->layout,
                                         .buckets = inner->divided_buckets,
                                         .count = count};
    inner->within = &inner->divided;
    struct scan fine DD_CLEANUP(scan_free) = {.within = inner->within, .digests = true};
    struct bucket before[DD_SIDES] = {{0}};
    for (size_t i = 0; i < count; i++) {
        inner->divided_buckets[i] = buckets[i];
        fine.expected_rows += scan_rows_at(coarse, buckets[i]);
        for (enum dd_side side = 0; side < DD_SIDES; side++) {
            before[side].rows += coarse->totals[side].buckets[buckets[i]].rows;
            before[side].digest += coarse->totals[side].buckets[buckets[i]].digest;
        }
    }
    if (count > 1)
        fine.layout = layout_of_classes(layout_buckets_for(fine.expected_rows));
    else if (plan_bucket(reader, &outer->layout, *buckets, fine.expected_rows, &fine.layout, err))
        return -1;
    if (scan_run(&fine, reader, err))
        return -1;
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        if (before[side].rows && !fine.totals[side].all.rows)
            return 1;
        /* A scan of the whole window leaves a row nowhere to go. */
        if (outer->within || outer->layout.kind != LAYOUT_NONE)
            inner->stirred |= !bucket_kept_its_rows(side, before[side], fine.totals[side].all);
    }
    return collect(narrowing, &fine, depth + 1, inner, err);
}

static int64_t oversized_rows(const struct scan *scan)
{
    return OVERSIZE * MAX(scan->layout.joined_rows, BUCKET_ROWS);
}

/* Each mismatch holds a row that differs, so twice the limit will most likely reach it. */
static bool has_enough(const struct narrowing *narrowing)
{
    const int64_t limit = narrowing->reader->scope->definition->limit;
    return limit && narrowing->mismatches / 2 > limit;
}

/* The buckets that are left unsplit go last, since the search may never get to them. */
static int split_each(struct narrowing *narrowing, const struct scan *scan, const size_t *buckets,
                      size_t count, int depth, struct region *region, struct dd_error *err)
{
    size_t oversized = 0;
    for (size_t i = 0; i < count; i++)
        oversized += scan_rows_at(scan, buckets[i]) > oversized_rows(scan);
    const int64_t threshold = oversized <= FEW_SPLITS ? oversized_rows(scan) : WORTH_A_SPLIT;
    struct region *unsplit = NULL;
    int vain_splits = 0;
    for (size_t i = 0; i < count; i++) {
        const int64_t rows = scan_rows_at(scan, buckets[i]);
        if (rows > threshold && (vain_splits == VAIN_SPLITS_LIMIT || has_enough(narrowing))) {
            if (!unsplit)
                *(unsplit = append_region(narrowing)) =
                    (struct region){.layout = region->layout, .within = region->within};
            add_mismatch(narrowing, unsplit, scan, buckets[i]);
            continue;
        }
        const int64_t rows_before = narrowing->rows;
        const int kept =
            rows > threshold ? split(narrowing, scan, &buckets[i], 1, depth, region, err) : 1;
        if (kept < 0)
            return -1;
        if (kept)
            add_mismatch(narrowing, region, scan, buckets[i]);
        else
            vain_splits = narrowing->rows - rows_before > rows / 2 ? vain_splits + 1 : 0;
    }
    return 0;
}

/* Many buckets of the usual size are dense drift, and finer ones would all differ too. */
static bool is_worth_a_pass(const struct scope *scope, const struct scan *scan,
                            const size_t *buckets, size_t count)
{
    int64_t rows = 0;
    for (size_t i = 0; i < count; i++)
        rows += scan_rows_at(scan, buckets[i]);
    if (rows <= (int64_t)count * (count == 1 ? oversized_rows(scan) : WORTH_A_SPLIT))
        return false;
    if (scope_bills_scans(scope))
        return rows > WORTH_A_BILL;
    return count == 1 || rows > WORTH_A_PASS;
}

static int collect(struct narrowing *narrowing, const struct scan *scan, int depth,
                   struct region *region, struct dd_error *err)
{
    const struct scope *scope = narrowing->reader->scope;
    region->layout = scan->layout;
    dd_auto_free size_t *buckets = dd_alloc(scan->layout.count + 1, sizeof *buckets);
    size_t count = 0;
    for (size_t bucket = 0; bucket <= scan->layout.count; bucket++)
        if (!is_proven(scan, bucket))
            buckets[count++] = bucket;

    const bool can_split = depth < DEPTH_LIMIT && scan->layout.kind != LAYOUT_CLASSES;
    if (can_split && region_is_indexed(scope, region))
        return split_each(narrowing, scan, buckets, count, depth, region, err);
    int kept = 1;
    if (can_split && !depth && is_worth_a_pass(scope, scan, buckets, count))
        kept = split(narrowing, scan, buckets, count, depth, region, err);
    for (size_t i = 0; kept > 0 && i < count; i++)
        add_mismatch(narrowing, region, scan, buckets[i]);
    return kept < 0 ? -1 : 0;
}

int regions_find(const struct reader *reader, const struct scan *scan, bool narrow,
                 struct region **regions, struct dd_error *err)
{
    struct narrowing narrowing = {.reader = reader, .end = regions};
    return collect(&narrowing, scan, narrow ? 0 : DEPTH_LIMIT, append_region(&narrowing), err);
}
