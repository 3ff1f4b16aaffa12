#include "ddprobe/diff/regions.h"

#include <stdlib.h>

#include "ddprobe/scan/plan.h"
#include "ddprobe/scan/selection.h"

enum {
    OVERSIZED_ROWS = 4 * BUCKET_ROWS,
    DEPTH_LIMIT = 4,
    /* With more oversized buckets than this, reading them costs less than scanning each again. */
    INDEXED_SPLITS = 16,
    UNINDEXED_SPLITS = 2,
};

void regions_free(struct region **regions)
{
    while (*regions) {
        struct region *region = *regions;
        *regions = region->next;
        free(region->buckets);
        free(region->rows);
        free(region);
    }
}

static bool is_oversized(const struct scan *scan, size_t bucket)
{
    return !totals_agree_at(scan->totals, bucket) && scan_rows_at(scan, bucket) > OVERSIZED_ROWS;
}

static bool splitting_pays(const struct scope *scope, const struct scan *scan, int depth)
{
    if (depth == DEPTH_LIMIT || scan->layout.kind == LAYOUT_CLASSES)
        return false;
    size_t oversized = 0;
    for (size_t bucket = 0; bucket <= scan->layout.count; bucket++)
        oversized += is_oversized(scan, bucket);
    bool indexed = selection_is_indexed(scope, &scan->layout, DD_SOURCE) &&
                   selection_is_indexed(scope, &scan->layout, DD_TARGET);
    return oversized <= (indexed ? INDEXED_SPLITS : UNINDEXED_SPLITS);
}

static struct region *append_region(struct region **regions)
{
    while (*regions)
        regions = &(*regions)->next;
    return *regions = dd_alloc(1, sizeof **regions);
}

static int collect(const struct reader *reader, const struct scan *scan, int depth,
                   struct region *region, struct dd_error *err);

static int split(const struct reader *reader, struct region *outer, size_t bucket, int64_t rows,
                 int depth, struct dd_error *err)
{
    struct region *inner = append_region(&outer);
    inner->divided_bucket = bucket;
    inner->divided = (struct bucket_set){.within = outer->within,
                                         .layout = &outer->layout,
                                         .buckets = &inner->divided_bucket,
                                         .count = 1};
    inner->within = &inner->divided;
    struct scan scan DD_CLEANUP(scan_free) = {
        .within = inner->within, .expected_rows = rows, .digests = true};
    if (plan_bucket(reader, &outer->layout, bucket, rows, &scan.layout, err) ||
        scan_run(&scan, reader, err))
        return -1;
    return collect(reader, &scan, depth + 1, inner, err);
}

static int collect(const struct reader *reader, const struct scan *scan, int depth,
                   struct region *region, struct dd_error *err)
{
    const bool may_split = splitting_pays(reader->scope, scan, depth);
    region->layout = scan->layout;
    region->buckets = dd_alloc(scan->layout.count + 1, sizeof *region->buckets);
    region->rows = dd_alloc(scan->layout.count + 1, sizeof *region->rows);
    for (size_t bucket = 0; bucket <= scan->layout.count; bucket++) {
        /* Without digests, equal counts prove nothing. */
        if (scan->digests && totals_agree_at(scan->totals, bucket))
            continue;
        const int64_t rows = scan_rows_at(scan, bucket);
        if (may_split && rows > OVERSIZED_ROWS) {
            if (split(reader, region, bucket, rows, depth, err))
                return -1;
        } else {
            region->buckets[region->count] = bucket;
            region->rows[region->count++] = rows;
        }
    }
    return 0;
}

int regions_find(const struct reader *reader, const struct scan *scan, struct region **regions,
                 struct dd_error *err)
{
    return collect(reader, scan, 0, append_region(regions), err);
}
