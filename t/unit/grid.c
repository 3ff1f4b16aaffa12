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
        struct grid grid = grid_of_ranges(NULL, low, high, grid_width_for(low, high, buckets));
        EXPECT(grid.count <= buckets + 2);
        EXPECT_INT(grid_slot_low(&grid, 0), low);
        EXPECT_INT(grid_slot_high(&grid, grid.count - 1), high);
        for (size_t slot = 0; slot < grid.count; slot++) {
            EXPECT_INT(grid_slot_low(&grid, slot) / grid.width, grid_label(&grid, slot));
            EXPECT_INT(grid_slot_high(&grid, slot) / grid.width, grid_label(&grid, slot));
        }
    }
}

static void labels_off_the_grid_are_refused(void)
{
    const struct grid grid = grid_of_ranges(NULL, -25, 25, 10);
    size_t slot = 0;
    EXPECT(grid_slot(&grid, "-2", &slot) && slot == 0);
    EXPECT(grid_slot(&grid, "2", &slot) && slot == 4);
    EXPECT(grid_slot(&grid, NULL, &slot) && slot == 5);
    EXPECT(!grid_slot(&grid, "3", &slot));
    EXPECT(!grid_slot(&grid, "-3", &slot));
    EXPECT(!grid_slot(&grid, "1.0", &slot));
}

static void buckets_are_bounded(void)
{
    EXPECT_INT((int64_t)grid_buckets_for(0), 1);
    EXPECT_INT((int64_t)grid_buckets_for(INT64_MAX), BUCKETS_LIMIT);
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
