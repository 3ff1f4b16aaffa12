#include "ddprobe/scan/chunks.h"
#include "t/unit/unit.h"

static int64_t any_integer(void)
{
    static const int64_t corners[] = {-INT64_MAX, -257, -1, 0, 1, 256, INT64_MAX};
    if (unit_random(3) == 0)
        return corners[unit_random(DD_COUNT(corners))];
    int64_t size = (int64_t)(unit_random(INT64_MAX) >> unit_random(63));
    return unit_random(2) ? size : -size;
}

/* If a range and a label disagreed on one row, the search could miss it. */
static void ranges_tile_the_span_as_division_does(void)
{
    for (int trial = 0; trial < 3000; trial++) {
        int64_t one = any_integer();
        int64_t other = any_integer();
        int64_t low = one < other ? one : other;
        int64_t high = one < other ? other : one;
        size_t buckets = 1 + unit_random(50);
        struct layout layout =
            layout_of_ranges(NULL, low, high, layout_width_for(low, high, buckets));
        EXPECT(layout.count <= buckets + 2);
        EXPECT_INT(layout_low(&layout, 0), low);
        EXPECT_INT(layout_high(&layout, layout.count - 1), high);
        for (size_t bucket = 0; bucket < layout.count; bucket++) {
            EXPECT_INT(layout_low(&layout, bucket) / layout.width, layout_label(&layout, bucket));
            EXPECT_INT(layout_high(&layout, bucket) / layout.width, layout_label(&layout, bucket));
        }
    }
}

static void labels_off_the_grid_are_refused(void)
{
    const struct layout layout = layout_of_ranges(NULL, -25, 25, 10);
    size_t bucket = 0;
    EXPECT(layout_find(&layout, "-2", &bucket) && bucket == 0);
    EXPECT(layout_find(&layout, "2", &bucket) && bucket == 4);
    EXPECT(layout_find(&layout, NULL, &bucket) && bucket == 5);
    EXPECT(!layout_find(&layout, "3", &bucket));
    EXPECT(!layout_find(&layout, "-3", &bucket));
    EXPECT(!layout_find(&layout, "1.0", &bucket));
}

static void buckets_are_bounded(void)
{
    EXPECT_INT((int64_t)layout_buckets_for(0), 1);
    EXPECT_INT((int64_t)layout_buckets_for(INT64_MAX), BUCKETS_LIMIT);
}

static void chunks_adapt_towards_a_second(void)
{
    EXPECT_INT(chunker_adapt(100000, 0.5, 300), 200000);
    EXPECT_INT(chunker_adapt(100000, 4, 300), 25000);
    EXPECT_INT(chunker_adapt(100000, 0, 300), 1000000);
    EXPECT_INT(chunker_adapt(100000, 0.5, 1), 50000);
    EXPECT_INT(chunker_adapt(150, 60, 300), 100);
}

int main(void)
{
    RUN(ranges_tile_the_span_as_division_does);
    RUN(labels_off_the_grid_are_refused);
    RUN(buckets_are_bounded);
    RUN(chunks_adapt_towards_a_second);
    return DONE;
}
