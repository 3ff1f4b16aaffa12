/*
 * The method totals each chunk of a pass. An answer without rows proves nothing, since it is also
 * what a connector that loses its rows would give. So a chunk counts as empty only once COUNT(*)
 * has said 0. After an empty chunk the next is counted first, so that a run of them is read once.
 */
#include "ddprobe/scan/scan.h"

#include <sys/param.h>

#include "ddprobe/scan/draft.h"
#include "ddprobe/scan/pass.h"
#include "ddprobe/scan/reader.h"
#include "ddprobe/scan/server/joined.h"

enum {
    READINGS_LIMIT = 3, /* of a chunk that yields nothing, and yet is not empty */
    REVIEW_SHARE = 4,   /* once one joined bucket in so many differs, a whole pass costs less */
};

/* What one connection has done with its chunk. */
struct chunk_work {
    int readings;
    bool counting;
    int64_t count; /* -1 until the server has said it */
};

struct side_work {
    bool last_was_empty;
    double fraction_done;
    struct chunk_work chunks[CONNECTIONS_LIMIT];
};

struct work {
    struct scan *scan;
    const struct reader *reader;
    struct side_work side[DD_SIDES];
};

void scan_free(struct scan *scan)
{
    for (enum dd_side side = 0; side < DD_SIDES; side++)
        totals_free(&scan->totals[side]);
}

int64_t scan_rows_at(const struct scan *scan, size_t bucket)
{
    return MAX(scan->totals[DD_SOURCE].buckets[bucket].rows,
               scan->totals[DD_TARGET].buckets[bucket].rows);
}

static struct totals_request request_for(struct scan *scan, enum dd_side side,
                                         const struct chunk *chunk)
{
    return (struct totals_request){
        .selection = {.in_window = true, .buckets = scan->within, .chunk = chunk},
        .layout = &scan->layout,
        .digests = scan->digests,
        .key_checks = scan->key_checks,
        .into = &scan->totals[side],
    };
}

char *scan_explain(struct scan *scan, const struct reader *reader, enum dd_side side)
{
    const struct totals_request request = request_for(scan, side, NULL);
    return reader->method[side]->explain(reader, &reader->connections->each[side], &request);
}

static void read_chunk(struct work *work, struct connection *connection, const struct chunk *chunk)
{
    struct chunk_work *own = &work->side[connection->side].chunks[connection->number];
    own->readings++;
    own->counting = false;
    const struct totals_request request = request_for(work->scan, connection->side, chunk);
    draft_totals(work->reader, connection, &request);
}

static void count_chunk(struct work *work, struct connection *connection, const struct chunk *chunk)
{
    struct chunk_work *own = &work->side[connection->side].chunks[connection->number];
    own->counting = true;
    const struct wording wording = {
        .scope = work->reader->scope, .side = connection->side, .session = connection->session};
    selection_send_count(&wording, &(struct selection){.in_window = true, .chunk = chunk},
                         connection->session, &own->count);
}

static void send_chunk(void *context, struct connection *connection, const struct chunk *chunk)
{
    struct work *work = context;
    struct side_work *side = &work->side[connection->side];
    side->chunks[connection->number].readings = 0;
    if (side->last_was_empty && !work->scan->within)
        count_chunk(work, connection, chunk);
    else
        read_chunk(work, connection, chunk);
}

/*
 * Follows up an answer without rows, if that takes another statement. Not every method can name
 * some buckets in SQL, so a scan of those asks a second time instead of counting.
 */
static int doubt_emptiness(struct work *work, struct connection *connection,
                           const struct chunk *chunk, struct dd_error *err)
{
    const struct chunk_work *own = &work->side[connection->side].chunks[connection->number];
    if (work->scan->within ? own->readings > 1 : own->counting && own->count == 0)
        return 0;
    if (!work->scan->within && !own->counting)
        count_chunk(work, connection, chunk);
    else if (own->readings < READINGS_LIMIT)
        read_chunk(work, connection, chunk);
    else
        return dd_fail(err, "%s: the scan returns nothing, yet the table is not empty",
                       connection->session->label);
    return 0;
}

/* The slower side sets the pace. One that is read in a single chunk has none to show. */
static void show_progress(const struct work *work)
{
    const double source = work->side[DD_SOURCE].fraction_done;
    const double target = work->side[DD_TARGET].fraction_done;
    const enum dd_side slower =
        target > 0 && (source == 0 || target < source) ? DD_TARGET : DD_SOURCE;
    if (work->side[slower].fraction_done >= 1)
        return;
    struct progress *progress = work->reader->connections->progress;
    progress->rows = totals_rows_so_far(&work->scan->totals[slower]);
    progress->fraction = work->side[slower].fraction_done;
}

static int finish_chunk(void *context, struct connection *connection, const struct chunk *chunk,
                        struct chunk_outcome outcome, struct dd_error *err)
{
    struct work *work = context;
    struct side_work *side = &work->side[connection->side];
    work->scan->totals[connection->side].seconds += outcome.seconds;
    if (!outcome.rows && doubt_emptiness(work, connection, chunk, err))
        return -1;
    if (dd_session_busy(connection->session))
        return 0;
    side->last_was_empty = !outcome.rows;
    side->fraction_done = outcome.fraction_done;
    show_progress(work);
    return 0;
}

static void forget_side(void *context, enum dd_side side)
{
    struct work *work = context;
    totals_clear(&work->scan->totals[side]);
}

static int read_sides(struct scan *scan, const struct reader *reader, struct dd_error *err)
{
    struct work work = {.scan = scan, .reader = reader};
    for (enum dd_side side = 0; side < DD_SIDES; side++)
        scan->totals[side] = totals_make(reader->scope->pairing, scan->layout.count + 1);
    const struct pass pass = {
        .sides = {true, true},
        .layout = &scan->layout,
        .in_window = true,
        .within = scan->within,
        .rows_within = scan->expected_rows,
        .send = send_chunk,
        .finish = finish_chunk,
        .forget = forget_side,
        .cuts = scan->cuts,
        .context = &work,
    };
    progress_begin(reader->connections->progress, "scanning");
    const int failed = pass_run(reader, &pass, err);
    progress_end(reader->connections->progress);
    if (failed || totals_count_keys(&scan->totals[DD_SOURCE], reader->connections, err) ||
        totals_count_keys(&scan->totals[DD_TARGET], reader->connections, err))
        return -1;
    reader_hint_at_client(reader, scan->totals);
    return 0;
}

/*
 * Gives some joined buckets the digests of their single rows. The counts stand, since the key
 * checks rest on them. So a side whose count has changed keeps its old digest, and the bucket still
 * differs.
 */
static int review_buckets(struct scan *scan, const struct reader *reader,
                          const struct bucket_set *set, int64_t rows, struct dd_error *err)
{
    struct scan again DD_CLEANUP(scan_free) = {
        .layout = scan->layout, .within = set, .expected_rows = rows, .digests = true};
    if (read_sides(&again, reader, err))
        return -1;
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        for (const size_t *bucket = set->buckets; bucket < set->buckets + set->count; bucket++) {
            const struct bucket before = scan->totals[side].buckets[*bucket];
            const struct bucket after = again.totals[side].buckets[*bucket];
            if (after.rows == before.rows)
                totals_add_bucket(&scan->totals[side], *bucket,
                                  (struct bucket){0, after.digest - before.digest});
        }
    }
    return 0;
}

/*
 * Joined digests that differ prove nothing. Counts that differ do, so those buckets are left to the
 * search, and a window that lags costs no further pass.
 */
static int review(struct scan *scan, const struct reader *reader, struct dd_error *err)
{
    dd_auto_free size_t *differing = dd_alloc(scan->layout.count, sizeof *differing);
    size_t count = 0;
    bool counts_stand = true;
    for (size_t bucket = 0; bucket < scan->layout.count; bucket++) {
        if (totals_agree_at(scan->totals, bucket))
            continue;
        if (scan->totals[DD_SOURCE].buckets[bucket].rows ==
            scan->totals[DD_TARGET].buckets[bucket].rows)
            differing[count++] = bucket;
        counts_stand &= !joined_may_hold_others(&scan->layout, bucket);
    }
    scan->layout.joined = false;
    if (!counts_stand || count > 1 + scan->layout.count / REVIEW_SHARE) {
        scan_free(scan);
        return read_sides(scan, reader, err);
    }

    /* Each batch is small enough for one statement. */
    const struct extent source = {.scope = reader->scope, .side = DD_SOURCE};
    const struct extent target = {.scope = reader->scope, .side = DD_TARGET};
    const int64_t limit =
        MIN(extent_rows_in(&source, FIRST_CHUNK_CELLS), extent_rows_in(&target, FIRST_CHUNK_CELLS));
    for (size_t first = 0, end = 0; first < count; first = end) {
        int64_t rows = scan_rows_at(scan, differing[end++]);
        while (end < count && rows + scan_rows_at(scan, differing[end]) <= limit)
            rows += scan_rows_at(scan, differing[end++]);
        const struct bucket_set set = {
            .layout = &scan->layout, .buckets = differing + first, .count = end - first};
        if (review_buckets(scan, reader, &set, rows, err))
            return -1;
    }
    return 0;
}

int scan_run(struct scan *scan, const struct reader *reader, struct dd_error *err)
{
    scan->layout.joined &= scan->digests && !scan->within;
    if (read_sides(scan, reader, err))
        return -1;
    return scan->layout.joined ? review(scan, reader, err) : 0;
}
