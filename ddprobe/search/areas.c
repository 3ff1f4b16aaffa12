#include "ddprobe/search/areas.h"

#include <stdlib.h>

#include "ddprobe/scan/buckets.h"
#include "ddprobe/scan/layout.h"

enum {
    OVERSIZED_ROWS = 4 * BUCKET_ROWS,
    DEPTH_LIMIT = 4,
    /* With more oversized buckets than this, reading them costs less than scanning each again. */
    INDEXED_SPLITS = 16,
    UNINDEXED_SPLITS = 2,
};

static int collect(struct comparison *comparison, const struct scan *scan, int depth,
                   struct area **areas, struct dd_error *err);

void areas_free(struct area **areas)
{
    while (*areas) {
        struct area *area = *areas;
        *areas = area->next;
        free(area->within[DD_SOURCE]);
        free(area->within[DD_TARGET]);
        free(area->slots);
        free(area->rows);
        free(area);
    }
}

static char *both(const char *one, const char *other)
{
    if (one && other)
        return dd_format("(%s) AND (%s)", one, other);
    return one || other ? dd_strdup(one ? one : other) : NULL;
}

static int split(struct comparison *comparison, const struct scan *outer, size_t slot, int depth,
                 struct area **areas, struct dd_error *err)
{
    struct scan scan DD_CLEANUP(scan_free) = {.expected_rows = scan_rows_at(outer, slot),
                                              .digests = true};
    if (layout_slot(comparison, &outer->grid, slot, scan.expected_rows, &scan.grid, err))
        return -1;
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        dd_auto_free char *inside = buckets_condition(comparison, &outer->grid, side, &slot, 1);
        scan.within[side] = both(outer->within[side], inside);
    }
    scan_prepare(&scan, comparison);
    return scan_run(&scan, comparison, err) ? -1
                                            : collect(comparison, &scan, depth + 1, areas, err);
}

static bool is_oversized(const struct scan *scan, size_t slot)
{
    return scan_differs_at(scan, slot) && scan_rows_at(scan, slot) > OVERSIZED_ROWS;
}

static bool splitting_pays(const struct comparison *comparison, const struct scan *scan, int depth)
{
    if (depth == DEPTH_LIMIT || scan->grid.kind == GRID_CLASSES)
        return false;
    size_t oversized = 0;
    for (size_t slot = 0; slot <= scan->grid.count; slot++)
        oversized += is_oversized(scan, slot);
    bool indexed = buckets_are_indexed(comparison, &scan->grid, DD_SOURCE) &&
                   buckets_are_indexed(comparison, &scan->grid, DD_TARGET);
    return oversized <= (indexed ? INDEXED_SPLITS : UNINDEXED_SPLITS);
}

static struct area *append_area(struct area **areas, const struct scan *scan)
{
    while (*areas)
        areas = &(*areas)->next;
    struct area *area = *areas = dd_alloc(1, sizeof *area);
    area->grid = scan->grid;
    area->slots = dd_alloc(scan->grid.count + 1, sizeof *area->slots);
    area->rows = dd_alloc(scan->grid.count + 1, sizeof *area->rows);
    for (enum dd_side side = 0; side < DD_SIDES; side++)
        area->within[side] = both(scan->within[side], NULL);
    return area;
}

static int collect(struct comparison *comparison, const struct scan *scan, int depth,
                   struct area **areas, struct dd_error *err)
{
    const bool may_split = splitting_pays(comparison, scan, depth);
    struct area *area = append_area(areas, scan);
    for (size_t slot = 0; slot <= scan->grid.count; slot++) {
        /* Without digests, equal counts prove nothing. */
        if (scan->digests && !scan_differs_at(scan, slot))
            continue;
        if (may_split && scan_rows_at(scan, slot) > OVERSIZED_ROWS) {
            if (split(comparison, scan, slot, depth, areas, err))
                return -1;
        } else {
            area->slots[area->count] = slot;
            area->rows[area->count++] = scan_rows_at(scan, slot);
        }
    }
    return 0;
}

int areas_find(struct comparison *comparison, const struct scan *scan, struct area **areas,
               struct dd_error *err)
{
    return collect(comparison, scan, 0, areas, err);
}
