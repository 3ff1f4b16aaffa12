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

static int64_t size_after(int64_t size, int64_t rows, double seconds, double timeout)
{
    struct sizer sizer = {.size = size, .safe_size = 150000, .timeout_seconds = timeout};
    sizer_learn(&sizer, size, rows, seconds);
    return sizer.size;
}

static void chunks_adapt_towards_a_second(void)
{
    EXPECT_INT(size_after(100000, 100000, 0.5, 300), 200000);
    EXPECT_INT(size_after(100000, 100000, 4, 300), 25000);
    EXPECT_INT(size_after(100000, 100000, 0, 300), 1000000);
    EXPECT_INT(size_after(100000, 100000, 0.5, 1), 50000);
    EXPECT_INT(size_after(10, 10, 60, 300), 1);
    EXPECT_INT(size_after(100000, 10, 0, 300), 150000);
}

/* How long three million rows take, at a microsecond each. */
static double seconds_to_scan(double fixed, double known)
{
    struct sizer sizer = {.size = 25000, .fixed_seconds = known, .timeout_seconds = 300};
    double total = 0;
    for (int64_t left = 3000000; left > 0;) {
        const double seconds = fixed + (double)sizer.size / 1e6;
        left -= sizer.size;
        total += seconds;
        sizer_learn(&sizer, sizer.size, sizer.size, seconds);
    }
    return total;
}

static void a_fixed_cost_makes_chunks_larger_and_not_smaller(void)
{
    EXPECT(seconds_to_scan(0.001, 0.001) < 4);
    EXPECT(seconds_to_scan(1.2, 1.2) < 15);
    EXPECT(seconds_to_scan(1.2, 0.001) < 25);
    EXPECT(seconds_to_scan(1.0, 0.001) < 40);
    EXPECT(seconds_to_scan(3, 0.001) < 50);
}

int main(void)
{
    RUN(ranges_tile_the_span_as_division_does);
    RUN(labels_off_the_grid_are_refused);
    RUN(buckets_are_bounded);
    RUN(chunks_adapt_towards_a_second);
    RUN(a_fixed_cost_makes_chunks_larger_and_not_smaller);
    return DONE;
}
