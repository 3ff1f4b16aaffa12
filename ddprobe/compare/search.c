/*
 * The search fetches the mismatched buckets in rounds, matches their rows by key, and hands each
 * key that differs to suspects.c. Rounds start small and grow, so that dense drift reaches the
 * limit early. Without an index every round is a pass over the table, so there are at most two.
 */
#include "ddprobe/compare/search.h"

#include <sys/param.h>

#include "ddprobe/compare/followup.h"
#include "ddprobe/diff/fetch.h"

enum {
    KEYS_TO_REMEMBER = 100000,
    FIRST_ROUND_ROWS = 16384,
    ROUND_GROWTH = 8,
    IN_MEMORY_CELLS = 200000,  /* rows times columns, in a round that needs no temporary file */
    SINGLE_PASS_ROWS = 500000, /* fetching so many costs less than two more passes might */
};

/* A place among the mismatches of all regions. */
struct cursor {
    struct region *region; /* NULL at the end */
    size_t index;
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

/* How many rows the first round fetches, how many times more each next one, and the most. */
struct rounds {
    int64_t first, growth, most;
};

/* Buckets of time can put a key's two rows in different rounds. */
static bool parts_keys(const struct region *regions)
{
    for (; regions; regions = regions->next)
        if (regions->layout.kind == LAYOUT_RANGES && !regions->layout.axis->rule.whole)
            return true;
    return false;
}

static struct rounds plan_rounds(const struct scope *scope, struct region *regions, int64_t rows)
{
    const int64_t limit = scope->definition->limit;
    const struct rounds single = {.first = INT64_MAX, .growth = 1, .most = INT64_MAX};
    bool indexed = lookup_is_indexed(scope);
    for (const struct region *region = regions; region; region = region->next)
        indexed &= !region->count || region_is_indexed(scope, region);
    if (parts_keys(regions) && (!limit || limit > KEYS_TO_REMEMBER))
        return single;
    if (!indexed && limit && limit < rows && rows > SINGLE_PASS_ROWS) {
        const int64_t first = rows_holding(regions, 2 * limit);
        return first < rows / 2 ? (struct rounds){first, INT64_MAX, INT64_MAX} : single;
    }
    if (!indexed)
        return single;
    const int64_t most = IN_MEMORY_CELLS / (int64_t)scope->pairing->compared_count + 1;
    return (struct rounds){limit ? MIN(FIRST_ROUND_ROWS, most) : most, ROUND_GROWTH, most};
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

static int fetch_round(struct suspects *suspects, struct region *regions, struct cursor *next,
                       int64_t wanted, struct dd_error *err)
{
    const struct search *search = suspects->search;
    const struct cursor start = *next;
    const int64_t rows = want_rows(next, wanted);
    struct matcher *matcher DD_CLEANUP(matcher_free) = matcher_new(search->reader, 0);
    /* No count explains a row that is known only by its values, unless all rows are being read. */
    const bool recounts = !search->key_is_row || is_undivided(regions);
    if (fetch_wanted(search->reader, regions, recounts, matcher, err))
        return -1;
    close_accounts(start, *next, search->findings);
    for (enum dd_side side = 0; side < DD_SIDES; side++)
        search->findings->fetched[side] += matcher_rows(matcher, side);
    search->reader->connections->progress->rows += rows;
    return matcher_each(matcher, suspects_take, suspects, err);
}

static int run_rounds(struct suspects *suspects, struct region *regions, struct dd_error *err)
{
    const struct reader *reader = suspects->search->reader;
    struct progress *progress = reader->connections->progress;
    const int64_t all_rows = rows_holding(regions, INT64_MAX);
    const struct rounds rounds = plan_rounds(reader->scope, regions, all_rows);
    suspects->may_repeat = rounds.first < all_rows && parts_keys(regions);
    struct cursor next = {regions, 0};
    int outcome = 0;
    for (int64_t rows = rounds.first; mismatch_under(&next) && !outcome;) {
        outcome = fetch_round(suspects, regions, &next, rows, err);
        if (!outcome)
            outcome = follow_up_round(suspects, err);
        rows = rows > rounds.most / rounds.growth ? rounds.most : rows * rounds.growth;
        progress->fraction = (double)progress->rows / (double)(all_rows + 1);
    }
    return outcome ? outcome : follow_up_all(suspects, regions, err);
}

/*
 * A row without a key changes its bucket whenever it is updated, and could so slip out of the
 * search unseen. So a bucket counts as read only if a fresh count shows that no row has left it.
 */
static int check_rows_stayed(const struct search *search, struct region *regions,
                             struct dd_error *err)
{
    if (is_undivided(regions))
        return 0;
    for (struct region *region = regions; region; region = region->next) {
        bool stayed = !region->stirred;
        if (stayed && region->count && fetch_rows_stayed(search->reader, region, &stayed, err))
            return -1;
        if (!stayed) {
            search->findings->buckets_read = 0;
            break;
        }
    }
    return 0;
}

/* A bucket that was split counts as read, since the finer scan has counted and hashed it again. */
static void count_buckets(const struct region *regions, struct findings *findings)
{
    for (const struct region *region = regions; region; region = region->next) {
        findings->buckets += (int64_t)region->count + (region != regions);
        findings->buckets_read += region != regions;
    }
}

int search_run(struct search *search, const struct scan *scan, struct dd_error *err)
{
    struct region *regions DD_CLEANUP(regions_free) = NULL;
    if (regions_find(search->reader, scan, !search->reads_all, &regions, err))
        return -1;
    count_buckets(regions, search->findings);

    struct suspects suspects DD_CLEANUP(suspects_free) = suspects_make(search);
    progress_begin(search->reader->connections->progress, "searching");
    int outcome = run_rounds(&suspects, regions, err);
    if (!outcome && search->key_is_row && findings_are_complete(search->findings) &&
        !findings_drift(search->findings))
        outcome = check_rows_stayed(search, regions, err);
    progress_end(search->reader->connections->progress);
    return outcome < 0 ? -1 : 0;
}
