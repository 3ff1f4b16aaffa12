#include "ddprobe/scan/grid.h"

#include "libcommon/core/text.h"

size_t grid_buckets_for(int64_t rows)
{
    int64_t buckets = rows / BUCKET_ROWS + 1;
    return buckets > BUCKETS_LIMIT ? BUCKETS_LIMIT : (size_t)buckets;
}

int64_t grid_width_for(int64_t low, int64_t high, size_t buckets)
{
    uint64_t width = ((uint64_t)high - (uint64_t)low) / buckets;
    return width >= INT64_MAX ? INT64_MAX : (int64_t)width + 1;
}

struct grid grid_of_ranges(const struct field *axis, int64_t low, int64_t high, int64_t width)
{
    size_t count = (size_t)(high / width) - (size_t)(low / width) + 1;
    return (struct grid){GRID_RANGES, count, axis, low, high, width};
}

/* Odd, so that keys which step by two or by 1024 still reach every class. */
struct grid grid_of_classes(size_t buckets)
{
    return (struct grid){.kind = GRID_CLASSES, .count = buckets | 1};
}

int64_t grid_label(const struct grid *grid, size_t slot)
{
    return (grid->kind == GRID_RANGES ? grid->low / grid->width : 0) + (int64_t)slot;
}

bool grid_slot(const struct grid *grid, const char *label, size_t *slot)
{
    int64_t number = 0;
    *slot = grid->count;
    if (!label)
        return true;
    if (!dd_text_integer(label, &number) || number < grid_label(grid, 0))
        return false;
    *slot = (size_t)number - (size_t)grid_label(grid, 0);
    return *slot < grid->count;
}

/* Division cuts towards zero, so bucket 0 reaches both ways. The ends never overflow. */
int64_t grid_slot_low(const struct grid *grid, size_t slot)
{
    int64_t label = grid_label(grid, slot);
    if (slot == 0)
        return grid->low;
    return label > 0 ? label * grid->width : (label - 1) * grid->width + 1;
}

int64_t grid_slot_high(const struct grid *grid, size_t slot)
{
    return slot + 1 == grid->count ? grid->high : grid_slot_low(grid, slot + 1) - 1;
}
