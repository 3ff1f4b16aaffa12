/*
 * Each connection takes its side's next chunk: it finds the chunk's end if need be, and has the
 * method total it. An answer without rows proves nothing, since it is also what a connector that
 * loses its rows would give. So a chunk counts as empty only once COUNT(*) has said 0.
 */
#include "ddprobe/scan/scan.h"

#include <stdlib.h>
#include <sys/param.h>

#include "libcommon/core/text.h"

enum {
    READINGS_LIMIT = 3 /* of a chunk that yields nothing, and yet is not empty */
};

/* The chunk that one connection is reading. */
struct chunk_work {
    int64_t size;
    double fraction;
    struct chunk chunk;
    int readings;
    bool counting;
    int64_t count; /* -1 until the server has said it */
};

struct side_work {
    struct chunker chunker;
    const struct connection *finding_border; /* the one that is, if any */
    char *border;
    double fraction_done;
    struct chunk_work chunks[CONNECTIONS_LIMIT];
};

struct work {
    struct scan *scan;
    const struct reader *reader;
    struct side_work side[DD_SIDES];
    const struct dd_session *silent; /* one whose answers cannot be believed, if any */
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

static bool chunks_remain(void *context, enum dd_side side)
{
    const struct work *work = context;
    return !work->side[side].chunker.done && !work->silent;
}

static void read_chunk(struct work *work, struct connection *connection)
{
    struct chunk_work *own = &work->side[connection->side].chunks[connection->number];
    own->readings++;
    own->counting = false;
    const struct totals_request request = request_for(work->scan, connection->side, &own->chunk);
    work->reader->method[connection->side]->totals(work->reader, connection, &request);
}

static int take_count(void *context, const char *const *cells, struct dd_error *err)
{
    struct chunk_work *own = context;
    return dd_text_integer(cells[0], &own->count) ? 0 : dd_fail(err, "a count makes no sense");
}

static void count_chunk(struct work *work, struct connection *connection)
{
    struct chunk_work *own = &work->side[connection->side].chunks[connection->number];
    own->counting = true;
    own->count = -1;
    const struct wording wording = {
        .scope = work->reader->scope, .side = connection->side, .session = connection->session};
    dd_auto_buf sql = {0};
    dd_buf_add(&sql, "SELECT COUNT(*)");
    selection_add_from(&sql, &wording,
                       &(struct selection){.in_window = true, .chunk = &own->chunk});
    dd_session_send(
        connection->session,
        &(struct dd_query){.sql = sql.data, .width = 1, .handle = take_count, .context = own});
}

/*
 * Follows up an answer without rows, and returns whether that took another statement. Not every
 * method can name some buckets in SQL, so a scan of those asks a second time instead of counting.
 */
static bool doubt_emptiness(struct work *work, struct connection *connection)
{
    const struct chunk_work *own = &work->side[connection->side].chunks[connection->number];
    if (work->scan->within ? own->readings > 1 : own->counting && own->count == 0)
        return false;
    if (!work->scan->within && !own->counting)
        count_chunk(work, connection);
    else if (own->readings < READINGS_LIMIT)
        read_chunk(work, connection);
    else
        work->silent = connection->session;
    return dd_session_busy(connection->session);
}

static void send_chunk(struct work *work, struct connection *connection)
{
    struct side_work *side = &work->side[connection->side];
    const double fraction_before = side->chunker.fraction;
    struct chunk_work *own = &side->chunks[connection->number];
    free(own->chunk.condition);
    own->chunk = chunker_next(&side->chunker, connection->session, side->border);
    own->fraction = side->chunker.fraction - fraction_before;
    own->readings = 0;
    read_chunk(work, connection);
}

static int take_border(void *context, const char *const *cells, struct dd_error *err)
{
    (void)err;
    struct side_work *side = context;
    free(side->border);
    side->border = cells[0] ? dd_strdup(cells[0]) : NULL;
    return 0;
}

static void start_chunk(void *context, struct connection *connection)
{
    struct work *work = context;
    struct side_work *side = &work->side[connection->side];
    if (side->finding_border)
        return;
    side->chunks[connection->number].size = side->chunker.size;
    dd_auto_free char *sql = chunker_border_query(&side->chunker);
    if (!sql) {
        send_chunk(work, connection);
        return;
    }
    free(side->border);
    side->border = NULL;
    side->finding_border = connection;
    dd_session_send(
        connection->session,
        &(struct dd_query){.sql = sql, .width = 1, .handle = take_border, .context = side});
}

/* The slower side sets the pace. */
static void show_progress(const struct work *work)
{
    const struct side_work *source = &work->side[DD_SOURCE];
    const struct side_work *target = &work->side[DD_TARGET];
    enum dd_side slower = DD_SOURCE;
    if (target->fraction_done > 0 &&
        (source->chunker.done || target->fraction_done < source->fraction_done))
        slower = DD_TARGET;
    struct progress *progress = work->reader->connections->progress;
    progress->rows = totals_rows_so_far(&work->scan->totals[slower]);
    progress->fraction = work->side[slower].fraction_done;
}

static void finish_chunk(void *context, struct connection *connection, int64_t rows, double seconds)
{
    struct work *work = context;
    struct side_work *side = &work->side[connection->side];
    work->scan->totals[connection->side].seconds += seconds;
    if (side->finding_border == connection) {
        side->finding_border = NULL;
        send_chunk(work, connection);
        return;
    }
    if (!rows && doubt_emptiness(work, connection))
        return;
    const struct chunk_work *chunk = &side->chunks[connection->number];
    chunker_learn(&side->chunker, chunk->size, rows, seconds);
    side->fraction_done += chunk->fraction;
    show_progress(work);
}

int scan_run(struct scan *scan, const struct reader *reader, struct dd_error *err)
{
    struct work work = {.scan = scan, .reader = reader};
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        scan->totals[side] = totals_make(reader->scope->pairing, scan->layout.count + 1);
        chunker_init(&work.side[side].chunker, reader->scope, side, &scan->layout,
                     scan->expected_rows);
    }
    const struct task task = {
        .remains = chunks_remain, .start = start_chunk, .finish = finish_chunk, .context = &work};
    progress_begin(reader->connections->progress, "scanning");
    const int failed = connections_run(reader->connections, &task, err);
    progress_end(reader->connections->progress);
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        chunker_free(&work.side[side].chunker);
        free(work.side[side].border);
        for (size_t i = 0; i < CONNECTIONS_LIMIT; i++)
            free(work.side[side].chunks[i].chunk.condition);
    }
    if (!failed && work.silent)
        return dd_fail(err, "%s: the scan returns nothing, yet the table is not empty",
                       work.silent->label);
    return failed;
}
