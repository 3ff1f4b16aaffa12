/*
 * A fetch that returns fewer rows than the scan counted has either met a delete or lost rows. A
 * fresh count tells which: if it is no higher than the fetch, the rows have really gone. Otherwise
 * the bucket is read again, since on a busy table a row may have arrived between the two.
 */
#include "ddprobe/diff/fetch.h"

#include <stdlib.h>
#include <sys/param.h>

#include "ddprobe/scan/draft.h"
#include "ddprobe/scan/pass.h"
#include "ddprobe/scan/plan.h"

enum {
    RECOUNTS_LIMIT = 8,
    STATEMENT_RANGES = 200,
    STATEMENT_CELLS = 1000000,
    SHRINK = 8,
};

/* The statements about one region's wanted buckets. They yield either rows or totals. */
struct query {
    const struct reader *reader;
    const struct region *region;
    struct matcher *matcher;
    struct totals *totals;
    bool digests;
    struct query_side {
        const struct query *query;
        enum dd_side side;
        size_t *buckets;
        size_t count, sent;
        size_t in_flight;       /* of those that were sent */
        int64_t statement_rows; /* about so many are asked for at once */
    } side[DD_SIDES];
};

static int take_row(void *context, const struct row *row, struct dd_error *err)
{
    const struct query_side *own = context;
    struct mismatch *mismatch = region_mismatch(own->query->region, row->bucket);
    if (!mismatch || !mismatch->side[own->side].wanted)
        return dd_fail(err, "it returned a row that was not asked for");
    return matcher_add_row(own->query->matcher, own->side, row, mismatch, err);
}

static void send_buckets(struct query *query, struct connection *connection,
                         const struct bucket_set *set, const struct chunk *chunk)
{
    const enum dd_side side = connection->side;
    const struct selection selection = {.in_window = true, .buckets = set, .chunk = chunk};
    if (query->matcher) {
        const struct rows_request request = {.selection = selection,
                                             .layout = set->layout,
                                             .values = matcher_needs_values(query->matcher),
                                             .handle = take_row,
                                             .context = &query->side[side]};
        draft_rows(query->reader, connection, &request);
    } else {
        const struct totals_request request = {.selection = selection,
                                               .layout = set->layout,
                                               .digests = query->digests,
                                               .into = &query->totals[side]};
        draft_totals(query->reader, connection, &request);
    }
}

static struct bucket_set unsent_buckets(const struct query *query, enum dd_side side)
{
    const struct query_side *own = &query->side[side];
    return (struct bucket_set){.within = query->region->within,
                               .layout = &query->region->layout,
                               .buckets = own->buckets + own->sent,
                               .count = own->count - own->sent};
}

static bool ranges_remain(void *context, enum dd_side side)
{
    const struct query *query = context;
    return query->side[side].sent < query->side[side].count &&
           selection_is_indexed(query->reader->scope, &query->region->layout, side);
}

/* Through an index a side reads a few ranges at a time, in order, on one connection. */
static void send_ranges(void *context, struct connection *connection)
{
    struct query *query = context;
    if (connection->number != 0)
        return;
    struct query_side *own = &query->side[connection->side];
    struct bucket_set set = unsent_buckets(query, connection->side);
    size_t taken = 0;
    for (int64_t ranges = 0, rows = 0;
         taken < set.count && ranges < STATEMENT_RANGES && rows < own->statement_rows; taken++) {
        ranges += !taken || set.buckets[taken] != set.buckets[taken - 1] + 1;
        rows += mismatch_rows(region_mismatch(query->region, set.buckets[taken]));
    }
    set.count = taken;
    own->sent += own->in_flight = taken;
    send_buckets(query, connection, &set, NULL);
}

static int resend_ranges(void *context, struct connection *connection, struct dd_error *err)
{
    struct query *query = context;
    struct query_side *own = &query->side[connection->side];
    own->sent -= own->in_flight;
    if (connection->session->outcome != DD_FAILED_TIMEOUT)
        return dd_session_recover(connection->session, err);
    own->statement_rows =
        MIN(own->statement_rows, (int64_t)own->in_flight * BUCKET_ROWS) / SHRINK + 1;
    return own->in_flight > 1 && connection->session->retry_seconds ? 0 : -1;
}

static void forget_totals(void *context, enum dd_side side)
{
    struct query *query = context;
    totals_clear(&query->totals[side]);
}

/* Without an index every statement rescans the table, so all buckets are read in one pass. */
static void send_chunk(void *context, struct connection *connection, const struct chunk *chunk)
{
    const struct bucket_set set = unsent_buckets(context, connection->side);
    send_buckets(context, connection, &set, chunk);
}

static int run_query(struct query *query, struct dd_error *err)
{
    const struct region *region = query->region;
    struct pass pass = {.layout = &region->layout,
                        .in_window = true,
                        .send = send_chunk,
                        .forget = query->totals ? forget_totals : NULL,
                        .context = query};
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        struct query_side *own = &query->side[side];
        *own = (struct query_side){
            .query = query, .side = side, .buckets = dd_alloc(region->count, sizeof(size_t))};
        own->statement_rows = extent_rows_in(
            &(struct extent){.scope = query->reader->scope, .side = side}, STATEMENT_CELLS);
        for (size_t i = 0; i < region->count; i++)
            if (region->mismatches[i].side[side].wanted)
                own->buckets[own->count++] = region->mismatches[i].bucket;
        pass.sides[side] = own->count && !ranges_remain(query, side);
    }
    const struct task task = {
        .remains = ranges_remain, .start = send_ranges, .mend = resend_ranges, .context = query};
    int failed = connections_run(query->reader->connections, &task, err);
    if (!failed && (pass.sides[DD_SOURCE] || pass.sides[DD_TARGET]))
        failed = pass_run(query->reader, &pass, err);
    free(query->side[DD_SOURCE].buckets);
    free(query->side[DD_TARGET].buckets);
    return failed;
}

/* Whether a side that should have some rows answered with none at all. */
static bool is_mute(const struct region *region, const struct scan *scan)
{
    for (enum dd_side side = 0; side < DD_SIDES; side++)
        for (size_t i = 0; i < region->count && !scan->totals[side].all.rows; i++)
            if (region->mismatches[i].side[side].wanted &&
                region->mismatches[i].side[side].expected)
                return true;
    return false;
}

/*
 * Totals the wanted buckets into `scan`. An answer without rows is also what a wrong condition
 * would give, so then the whole region is scanned, as it was at first. If that finds nothing
 * either, a scan of the whole window must show that the connector still answers.
 */
static int recount(const struct reader *reader, const struct region *region, struct scan *scan,
                   struct dd_error *err)
{
    for (enum dd_side side = 0; side < DD_SIDES; side++)
        scan->totals[side] = totals_make(reader->scope->pairing, region->layout.count + 1);
    struct query query = {
        .reader = reader, .region = region, .totals = scan->totals, .digests = scan->digests};
    if (run_query(&query, err))
        return -1;
    if (!is_mute(region, scan))
        return 0;
    scan_free(scan);
    *scan = (struct scan){.layout = region->layout,
                          .within = region->within,
                          .expected_rows = plan_expected_rows(reader->scope),
                          .digests = query.digests};
    if (scan_run(scan, reader, err))
        return -1;
    struct scan window DD_CLEANUP(scan_free) = {.expected_rows = scan->expected_rows};
    return region->within && is_mute(region, scan) ? scan_run(&window, reader, err) : 0;
}

/* Keeps only the accounts that fell short wanted, and returns whether there are any. */
static bool keep_short(struct region *region, const struct totals *recounted)
{
    bool any = false;
    for (size_t i = 0; i < region->count; i++) {
        for (enum dd_side side = 0; side < DD_SIDES; side++) {
            struct account *account = &region->mismatches[i].side[side];
            if (account->wanted && recounted)
                account->expected = recounted[side].buckets[region->mismatches[i].bucket].rows;
            account->wanted &= account->fetched < account->expected;
            any |= account->wanted;
        }
    }
    return any;
}

static int read_rows(const struct reader *reader, struct region *region, struct matcher *matcher,
                     struct dd_error *err)
{
    for (size_t i = 0; i < region->count; i++) {
        for (enum dd_side side = 0; side < DD_SIDES; side++) {
            struct account *account = &region->mismatches[i].side[side];
            if (!account->wanted)
                continue;
            account->reading++;
            account->fetched = 0;
            account->sum = 0;
        }
    }
    return run_query(&(struct query){.reader = reader, .region = region, .matcher = matcher}, err);
}

static int fetch_region(const struct reader *reader, struct region *region, bool recounts,
                        struct matcher *matcher, struct dd_error *err)
{
    for (int retries = recounts ? RECOUNTS_LIMIT : 0;; retries--) {
        if (read_rows(reader, region, matcher, err))
            return -1;
        if (!keep_short(region, NULL) || !retries)
            return 0;
        struct scan counts DD_CLEANUP(scan_free) = {0};
        if (recount(reader, region, &counts, err))
            return -1;
        if (!keep_short(region, counts.totals))
            return 0;
    }
}

int fetch_wanted(const struct reader *reader, struct region *regions, bool recounts,
                 struct matcher *matcher, struct dd_error *err)
{
    for (struct region *region = regions; region; region = region->next)
        if (fetch_region(reader, region, recounts, matcher, err))
            return -1;
    return 0;
}

int fetch_rows_stayed(const struct reader *reader, struct region *region, bool *stayed,
                      struct dd_error *err)
{
    for (size_t i = 0; i < region->count; i++)
        for (enum dd_side side = 0; side < DD_SIDES; side++)
            region->mismatches[i].side[side].wanted = true;
    struct scan counts DD_CLEANUP(scan_free) = {.digests = true};
    if (recount(reader, region, &counts, err))
        return -1;
    *stayed = true;
    for (size_t i = 0; i < region->count; i++) {
        struct mismatch *mismatch = &region->mismatches[i];
        for (enum dd_side side = 0; side < DD_SIDES; side++) {
            mismatch->side[side].wanted = false;
            *stayed &= bucket_kept_its_rows(side, mismatch->side[side].scanned,
                                            counts.totals[side].buckets[mismatch->bucket]);
        }
    }
    return 0;
}

/* A count always has a row, and this one reads nothing. */
int fetch_still_answers(const struct reader *reader, struct dd_error *err)
{
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        struct dd_session *session = reader->connections->each[side].session;
        dd_auto_free char *sql =
            dd_format("SELECT COUNT(*) FROM %s WHERE 1 = 0", reader->scope->side[side].table->sql);
        dd_auto_free char *count = NULL;
        if (dd_session_row(session, sql, &count, 1, err))
            return -1;
        if (!count)
            return dd_fail(err, "%s: the connector has stopped returning rows", session->label);
    }
    return 0;
}
