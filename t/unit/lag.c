#include "ddprobe/compare/lag.h"
#include "t/unit/unit.h"

#define NONE DD_NO_INSTANT

static bool in_flight(int64_t source_rows, dd_instant source, int64_t target_rows,
                      dd_instant target, dd_instant replayed)
{
    const struct version version[] = {{.rows = source_rows, .time = source},
                                      {.rows = target_rows, .time = target}};
    const struct horizon horizon = {.cutoff = 100, .replayed = replayed, .present = 9 * DD_SECOND};
    return is_in_flight(version, horizon);
}

static void a_fresh_source_row_is_in_flight(void)
{
    EXPECT(in_flight(1, 100, 1, 50, NONE));
    EXPECT(!in_flight(1, 99, 1, 50, NONE));
    EXPECT(in_flight(1, 199, 0, NONE, NONE));
    EXPECT(!in_flight(1, NONE, 0, NONE, NONE));
    EXPECT(!in_flight(0, NONE, 1, 150, NONE));
    EXPECT(!in_flight(1, 9 * DD_SECOND, 1, 50, NONE));
    EXPECT(!in_flight(1, 150, 1, 9 * DD_SECOND, NONE));
    EXPECT(!in_flight(1, 150, 2, 50, NONE));
    EXPECT(!in_flight(2, 150, 0, NONE, NONE));
}

static void so_is_a_copy_ahead_of_a_replica(void)
{
    EXPECT(in_flight(1, 10, 1, 61, 60));
    EXPECT(in_flight(0, NONE, 1, 61, 60));
    EXPECT(!in_flight(1, 10, 1, 60, 60));
    EXPECT(!in_flight(1, 10, 1, 61, NONE));
    EXPECT(!in_flight(1, 70, 1, 61, 60));
    EXPECT(!in_flight(1, 10, 0, NONE, 60));
    EXPECT(in_flight(1, 10, 1, 2 * DD_SECOND, 2 * DD_SECOND + 500000));
    EXPECT(!in_flight(1, 10, 1, 2 * DD_SECOND, 3 * DD_SECOND));
}

/* A row is two letters, one for each column, or -- for none. A look is "source target". */
static struct version version_of(const char *row)
{
    if (*row == '-')
        return (struct version){0};
    return (struct version){.rows = 1, .digest = (uint64_t)row[0] << 8 | (uint64_t)row[1]};
}

/* The number of the look at which it settles, where the fetch is 0; or -1. */
static int settles_at(const char *looks)
{
    const struct pairing pairing = {.key_count = 1, .compared_count = 3};
    const struct version fetched[] = {version_of(looks), version_of(looks + 3)};
    struct settling settling = {0};
    struct settling_column columns[2] = {0};
    for (int number = 1; looks[5]; number++) {
        looks += strlen("ab cd, ");
        const uint64_t source[] = {looks[0], looks[1]};
        const uint64_t target[] = {looks[3], looks[4]};
        const bool changed[] = {false, source[0] != target[0], source[1] != target[1]};
        const struct match look = {.version = {version_of(looks), version_of(looks + 3)},
                                   .changed = changed,
                                   .digests = {source, target}};
        if (settling_see(&settling, columns, &pairing, fetched, &look))
            return number;
    }
    return -1;
}

static void a_copy_that_follows_settles(void)
{
    EXPECT_INT(settles_at("bx ax, cx bx"), 1);
    EXPECT_INT(settles_at("bx ax, cx ax, dx cx"), 2);
    EXPECT_INT(settles_at("cx ax, cx ax, ex ax, ex bx"), 3);
    EXPECT_INT(settles_at("cx --, cx --, ex dx"), 2);
    EXPECT_INT(settles_at("bx ax, cx ax, -- cx"), 2);
}

static void a_copy_that_does_not_follow_never_settles(void)
{
    EXPECT_INT(settles_at("bx ax, cx ax, dx ax, ex ax"), -1);
    EXPECT_INT(settles_at("bx --, cx --, dx --"), -1);
    EXPECT_INT(settles_at("bx ax, bx ax, bx zx, bx yx"), -1);
    /* One column follows, and the other stays wrong. */
    EXPECT_INT(settles_at("cx ay, cx ay, dx by, ex dy"), -1);
    /* Each column was right once, but never both. */
    EXPECT_INT(settles_at("ax bx, ax bx, ax ay"), -1);
    /* A look-up that misses a row is no change. */
    EXPECT_INT(settles_at("bx ax, cx --, dx ax"), -1);
    EXPECT_INT(settles_at("bx ax, cx ax, dx --, ex ax"), -1);
}

int main(void)
{
    RUN(a_fresh_source_row_is_in_flight);
    RUN(so_is_a_copy_ahead_of_a_replica);
    RUN(a_copy_that_follows_settles);
    RUN(a_copy_that_does_not_follow_never_settles);
    return DONE;
}
