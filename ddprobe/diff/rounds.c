/*
 * Rounds start small and grow, so that dense drift reaches the limit early. Without an index every
 * round is a pass over the table, so there are at most two.
 */
#include "ddprobe/diff/rounds.h"

#include <sys/param.h>

#include "ddprobe/diff/fetch.h"
#include "ddprobe/diff/lookup.h"
#include "ddprobe/scan/axis.h"

enum {
    KEYS_TO_REMEMBER = 100000,
    FIRST_ROUND_ROWS = 16384,
    ROUND_GROWTH = 8,
    IN_MEMORY_CELLS = 200000,  /* rows times columns, in a round that needs no temporary file */
    SINGLE_PASS_ROWS = 500000, /* fetching so many costs less than two more passes might */
};

static struct mismatch *mismatch_under(struct cursor *cursor)
{
    while (cursor->region && cursor->index == cursor->region->count)
        *cursor = (struct cursor){cursor->region->next, 0};
    return cursor->region ? &cursor->region->mismatches[cursor->index] : NULL;
}

#define each_mismatch(mismatch, cursor)                                                            \
    for (struct mismatch * (mismatch); ((mismatch) = mismatch_under(&(cursor))); (cursor).index++)

/* The rows of the first mismatches, as many as are certain to hold more than so many suspects. */
static int64_t rows_holding(struct region *regions, int64_t suspects)
{
    int64_t rows = 0;
    struct cursor cursor = {regions, 0};
    each_mismatch(mismatch, cursor) {
        const int64_t surplus =
            mismatch->side[DD_SOURCE].scanned.rows - mismatch->side[DD_TARGET].scanned.rows;
        rows += mismatch_rows(mismatch);
        suspects -= MAX(MAX(surplus, -surplus), 1);
        if (suspects < 0)
            break;
    }
    return rows;
}

/* Buckets of time can put a key's two rows in different rounds. */
static bool parts_keys(const struct region *regions)
{
    for (; regions; regions = regions->next)
        if (regions->layout.kind == LAYOUT_RANGES && axis_is_time(regions->layout.axis))
            return true;
    return false;
}

/* Leaves the single round that takes everything, where more would not pay. */
static void size_rounds(struct rounds *rounds)
{
    const struct scope *scope = rounds->reader->scope;
    const int64_t limit = scope->definition->limit;
    bool indexed = lookup_is_indexed(scope);
    for (const struct region *region = rounds->regions; region; region = region->next)
        indexed &= !region->count || region_is_indexed(scope, region);
    if (parts_keys(rounds->regions) && (!limit || limit > KEYS_TO_REMEMBER))
        return;
    if (indexed) {
        rounds->most = IN_MEMORY_CELLS / (int64_t)scope->pairing->compared_count + 1;
        rounds->rows = limit ? MIN(FIRST_ROUND_ROWS, rounds->most) : rounds->most;
        rounds->growth = ROUND_GROWTH;
    } else if (limit && limit < rounds->all_rows && rounds->all_rows > SINGLE_PASS_ROWS) {
        const int64_t first = rows_holding(rounds->regions, 2 * limit);
        if (first < rounds->all_rows / 2)
            rounds->rows = first;
    }
}

struct rounds rounds_plan(const struct reader *reader, struct region *regions, bool key_is_row,
                          struct findings *findings)
{
    struct rounds rounds = {
        .reader = reader,
        .findings = findings,
        .regions = regions,
        .key_is_row = key_is_row,
        .next = {regions, 0},
        .all_rows = rows_holding(regions, INT64_MAX),
        .rows = INT64_MAX,
        .growth = INT64_MAX,
        .most = INT64_MAX,
    };
    size_rounds(&rounds);
    rounds.may_repeat = rounds.rows < rounds.all_rows && parts_keys(regions);
    /* A bucket that was split counts as read, since the finer scan has hashed it again. */
    for (const struct region *region = regions; region; region = region->next) {
        findings->buckets += (int64_t)region->count + (region != regions);
        findings->buckets_read += region != regions;
    }
    return rounds;
}

bool rounds_remain(struct rounds *rounds)
{
    return mismatch_under(&rounds->next);
}

/* Marks mismatches as wanted until they hold so many rows, and returns how many they do hold. */
static int64_t want_rows(struct cursor *cursor, int64_t wanted)
{
    int64_t rows = 0;
    each_mismatch(mismatch, *cursor) {
        if (rows >= wanted)
            break;
        rows += mismatch_rows(mismatch);
        mismatch->side[DD_SOURCE].wanted = mismatch->side[DD_TARGET].wanted = true;
    }
    return rows;
}

/* An account that is still wanted fell short, and the shortfall was never explained. */
static void close_accounts(struct cursor cursor, struct cursor end, struct findings *findings)
{
    each_mismatch(mismatch, cursor) {
        if (cursor.region == end.region && cursor.index == end.index)
            break;
        findings->buckets_read +=
            !mismatch->side[DD_SOURCE].wanted && !mismatch->side[DD_TARGET].wanted;
        for (enum dd_side side = 0; side < DD_SIDES; side++) {
            mismatch->allowed[side] = mismatch->side[side].fetched;
            mismatch->side[side].wanted = false;
        }
    }
}

static bool is_undivided(const struct region *regions)
{
    return regions->layout.kind == LAYOUT_NONE && !regions->next;
}

int rounds_fetch(struct rounds *rounds, struct matcher *matcher, struct dd_error *err)
{
    const struct cursor start = rounds->next;
    const int64_t rows = want_rows(&rounds->next, rounds->rows);
    /* No count explains a row that is known only by its values, unless all rows are being read. */
    const bool recounts = !rounds->key_is_row || is_undivided(rounds->regions);
    if (fetch_wanted(rounds->reader, rounds->regions, recounts, matcher, err))
        return -1;
    close_accounts(start, rounds->next, rounds->findings);
    for (enum dd_side side = 0; side < DD_SIDES; side++)
        rounds->findings->fetched[side] += matcher_rows(matcher, side);

    struct progress *progress = rounds->reader->connections->progress;
    progress->rows += rows;
    progress->fraction = (double)progress->rows / (double)(rounds->all_rows + 1);
    if (rounds->rows > rounds->most / rounds->growth)
        rounds->rows = rounds->most;
    else
        rounds->rows *= rounds->growth;
    return 0;
}

int rounds_check_rows_stayed(struct rounds *rounds, struct dd_error *err)
{
    if (is_undivided(rounds->regions))
        return 0;
    for (struct region *region = rounds->regions; region; region = region->next) {
        bool stayed = !region->stirred;
        if (stayed && region->count && fetch_rows_stayed(rounds->reader, region, &stayed, err))
            return -1;
        if (!stayed) {
            rounds->findings->buckets_read = 0;
            break;
        }
    }
    return 0;
}
