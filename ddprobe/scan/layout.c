#include "ddprobe/scan/layout.h"

#include "libcommon/core/text.h"

size_t layout_buckets_for(int64_t rows)
{
    int64_t buckets = rows / BUCKET_ROWS + 1;
    return buckets > BUCKETS_LIMIT ? BUCKETS_LIMIT : (size_t)buckets;
}

int64_t layout_width_for(int64_t low, int64_t high, size_t buckets)
{
    uint64_t width = ((uint64_t)high - (uint64_t)low) / buckets;
    return width >= INT64_MAX ? INT64_MAX : (int64_t)width + 1;
}

struct layout layout_of_ranges(const struct field *axis, int64_t low, int64_t high, int64_t width)
{
    size_t count = (size_t)(high / width) - (size_t)(low / width) + 1;
    return (struct layout){.kind = LAYOUT_RANGES,
                           .count = count,
                           .axis = axis,
                           .low = low,
                           .high = high,
                           .width = width};
}

/* Odd, so that keys which step by two or by 1024 still reach every class. */
struct layout layout_of_classes(size_t buckets)
{
    return (struct layout){.kind = LAYOUT_CLASSES, .count = buckets | 1};
}

int64_t layout_label(const struct layout *layout, size_t bucket)
{
    return (layout->kind == LAYOUT_RANGES ? layout->low / layout->width : 0) + (int64_t)bucket;
}

bool layout_find(const struct layout *layout, const char *label, size_t *bucket)
{
    int64_t number = 0;
    *bucket = layout->count;
    if (!label)
        return true;
    if (!dd_text_integer(label, &number) || number < layout_label(layout, 0))
        return false;
    *bucket = (size_t)number - (size_t)layout_label(layout, 0);
    return *bucket < layout->count;
}

size_t layout_bucket_of(const struct layout *layout, int64_t value)
{
    if (value < layout->low || value > layout->high)
        return layout->count;
    return (size_t)(value / layout->width) - (size_t)layout_label(layout, 0);
}

/* Division cuts towards zero, so bucket 0 reaches both ways. The ends never overflow. */
int64_t layout_low(const struct layout *layout, size_t bucket)
{
    int64_t label = layout_label(layout, bucket);
    if (bucket == 0)
        return layout->low;
    return label > 0 ? label * layout->width : (label - 1) * layout->width + 1;
}

int64_t layout_high(const struct layout *layout, size_t bucket)
{
    return bucket + 1 == layout->count ? layout->high : layout_low(layout, bucket + 1) - 1;
}
