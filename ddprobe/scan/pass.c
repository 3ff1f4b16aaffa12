/*
 * Each idle connection takes its side's next chunk, after finding where that ends if need be. A
 * side that is read under a snapshot lets go of it as soon as its own last chunk is done.
 *
 * A statement that fails has left nothing behind (see draft.h), so a blip costs only this much:
 *
 *  - After a lost link or a lock wait, the same chunk is sent again.
 *  - After a timeout, a chunker of its own cuts that chunk into smaller ones.
 *  - If the link held a snapshot, the chunks of that side are right only together. They are all
 *    forgotten, and the side starts again. So is a side that timed out in one uncut statement.
 *
 * A standby's snapshot is given up if it stalls replay, and the remaining pages are read without.
 * A row could then have moved to a page that was already read. So all pages are looked over again,
 * but for those of the last chunk, and if a row there is newer than the snapshot, the side starts
 * again, along its key if it has one.
 */
#include "ddprobe/scan/pass.h"

#include <stdlib.h>
#include <sys/param.h>

#include "ddprobe/scan/plan.h"
#include "libcommon/connector/sql.h"
#include "libcommon/time/instant.h"

enum {
    SHRINK = 8,
    TRIES = 3, /* smaller chunks or new snapshots, however long each takes to fail */
};

struct side_work {
    struct extent extent;
    struct cut cut;
    struct snapshot snapshot;
    struct sizer sizer;
    struct slice_range slices_left;
    struct chunker *chunkers;                /* the first one deals the next chunk */
    const struct connection *finding_border; /* the one that is, if any */
    struct chunker *border_of;
    double border_seconds, fraction_done;
    struct chunk chunks[CONNECTIONS_LIMIT]; /* the one that each connection is reading */
    size_t under_way;
    const struct chunk *last_sent;
    char *moved; /* while the pages are looked over: the condition for a row that may have moved */
    int64_t moved_rows[CONNECTIONS_LIMIT];
    bool is_indelible; /* some chunk's rows were used at once, so it cannot start again */
    int restarts;
    double first_restart_at;
};

struct work {
    const struct reader *reader;
    const struct pass *pass;
    struct side_work side[DD_SIDES];
};

#define each_of_side(connection, connections, side)                                                \
    for (struct connection * (connection) = &(connections)->each[side];                            \
         (connection) < (connections)->each + (connections)->count; (connection) += DD_SIDES)

/* The chunker that has chunks left, if any does. */
static struct chunker *dealer(struct side_work *side)
{
    while (side->chunkers && side->chunkers->done)
        side->chunkers = chunker_free(side->chunkers);
    return side->chunkers;
}

static bool chunks_remain(void *context, enum dd_side side)
{
    struct work *work = context;
    struct side_work *own = &work->side[side];
    return dealer(own) || own->slices_left.first < own->slices_left.end;
}

static void begin_dealing(struct side_work *side, const struct dd_session *idle)
{
    if (side->cut.sliced)
        side->slices_left = side->extent.partitions;
    else if (!side->extent.pages || side->cut.first_page < side->cut.end_page)
        side->chunkers = chunker_new(&side->extent, &side->cut, idle, NULL);
}

static void begin_slice(struct side_work *side, const struct dd_session *idle)
{
    const struct extent *extent = &side->extent;
    const struct wording wording = {.scope = extent->scope, .side = extent->side, .session = idle};
    const size_t first = side->slices_left.first;
    int64_t tables = 0;
    dd_auto_free char *condition = partitions_take_slice(
        &wording, &side->slices_left, first == extent->partitions.first, &tables);
    struct chunk slice = chunk_of_all(&side->cut);
    slice.condition = condition;
    slice.share = (double)tables / (double)extent->scope->side[extent->side].table->partitions;
    slice.fraction = (double)(side->slices_left.first - first) /
                     (double)(extent->partitions.end - extent->partitions.first);
    side->chunkers = chunker_new(extent, &side->cut, idle, &slice);
}

static int begin_side(struct work *work, enum dd_side which, struct dd_error *err)
{
    struct side_work *side = &work->side[which];
    struct connections *connections = work->reader->connections;
    side->snapshot = (struct snapshot){
        .connections = connections, .side = which, .table = work->reader->scope->side[which].table};
    if (cut_choose(&side->cut, &side->extent, &side->snapshot, err))
        return -1;
    side->sizer.safe_size = cut_safe_size(&side->cut, &side->extent);
    begin_dealing(side, connections->each[which].session);
    if (work->pass->cuts)
        work->pass->cuts[which] = side->cut;
    each_of_side(connection, connections, which) connection->defers = side->snapshot.held;
    return 0;
}

/* Leaves nothing of the side running, held or deferred. */
static void drop_side(struct work *work, enum dd_side which)
{
    struct side_work *side = &work->side[which];
    each_of_side(connection, work->reader->connections, which) connection_drop(connection);
    while (side->chunkers)
        side->chunkers = chunker_free(side->chunkers);
    for (size_t i = 0; i < CONNECTIONS_LIMIT; i++) {
        free(side->chunks[i].condition);
        side->chunks[i].condition = NULL;
    }
    free(side->moved);
    side->moved = NULL;
    side->slices_left = (struct slice_range){0};
    side->finding_border = NULL;
    side->under_way = 0;
    side->fraction_done = 0;
}

static bool has_tried_enough(const struct dd_session *session, int tries, double since)
{
    return !session->retry_seconds ||
           (tries >= TRIES && dd_clock() > since + (double)session->retry_seconds);
}

/* Whether the side failed by losing the link that held its snapshot. */
static bool lost_snapshot(const struct work *work, enum dd_side which)
{
    each_of_side(connection, work->reader->connections,
                 which) if (connection->session->holding &&
                            connection->session->outcome == DD_FAILED_LINK) return true;
    return false;
}

/* `err` says why, and stands if the side cannot start again. */
static int restart_side(struct work *work, enum dd_side which, struct dd_error *err)
{
    struct side_work *side = &work->side[which];
    struct connections *connections = work->reader->connections;
    do {
        if (!side->restarts)
            side->first_restart_at = dd_clock();
        if (side->is_indelible || has_tried_enough(connections->each[which].session,
                                                   side->restarts++, side->first_restart_at))
            return -1;
        drop_side(work, which);
        if (work->pass->forget)
            work->pass->forget(work->pass->context, which);
        struct dd_error failure = {0};
        each_of_side(connection, connections, which) if (!failure.exit)(void)
            dd_session_revive(connection->session, &failure); /* which sets `exit` */
        if (!failure.exit && begin_side(work, which, &failure) == 0)
            return 0;
        *err = failure;
    } while (lost_snapshot(work, which));
    return -1;
}

static int end_side(struct work *work, enum dd_side which, struct dd_error *err)
{
    struct side_work *side = &work->side[which];
    const struct dd_session *idle = work->reader->connections->each[which].session;
    if (side->snapshot.yielded && !side->moved) {
        dd_auto_free char *mark = dd_sql_text(idle, side->snapshot.mark);
        dd_auto_free char *newer = dd_sql(idle->dialect, DD_SQL_WRITTEN_SINCE, NULL, mark);
        side->moved = dd_format("%s AND (%s) IS NOT TRUE", newer, side->last_sent->condition);
        begin_dealing(side, idle);
        return 0;
    }
    if (snapshot_release(&side->snapshot, err))
        return lost_snapshot(work, which) ? restart_side(work, which, err) : -1;
    each_of_side(connection, work->reader->connections,
                 which) if (connection_end_deferral(connection, err)) return -1;
    return 0;
}

static void send_statement(struct work *work, struct connection *connection)
{
    struct side_work *side = &work->side[connection->side];
    const struct chunk *chunk = side->last_sent = &side->chunks[connection->number];
    if (side->moved) {
        const struct wording wording = {
            .scope = work->reader->scope, .side = connection->side, .session = connection->session};
        const struct selection selection = {
            .in_window = work->pass->in_window, .chunk = chunk, .also = side->moved};
        selection_send_count(&wording, &selection, connection->session,
                             &side->moved_rows[connection->number]);
        return;
    }
    work->pass->send(work->pass->context, connection, chunk);
    side->is_indelible |= !connection->draft && !work->pass->forget;
}

/* False if the chunker wants another border first. */
static bool send_chunk(struct work *work, struct chunker *chunker, struct connection *connection)
{
    struct side_work *side = &work->side[connection->side];
    struct chunk *chunk = &side->chunks[connection->number];
    free(chunk->condition);
    if (!chunker_next(chunker, connection->session, chunk))
        return false;
    side->under_way++;
    send_statement(work, connection);
    return true;
}

static void start_chunk(void *context, struct connection *connection)
{
    struct work *work = context;
    struct side_work *side = &work->side[connection->side];
    if (side->finding_border || (side->snapshot.held && !connection->session->holding))
        return;
    if (!dealer(side))
        begin_slice(side, connection->session);
    struct chunker *chunker = side->chunkers;
    if (chunker_prepare(chunker, side->sizer.size, connection->session)) {
        side->finding_border = connection;
        side->border_of = chunker;
    } else {
        (void)send_chunk(work, chunker, connection); /* only a border can ask for another */
    }
}

static int finish_chunk(struct work *work, struct connection *connection, int64_t rows,
                        double seconds, struct dd_error *err)
{
    const struct pass *pass = work->pass;
    struct side_work *side = &work->side[connection->side];
    const struct chunk *chunk = &side->chunks[connection->number];
    const struct chunk_outcome outcome = {.rows = rows,
                                          .seconds = seconds + side->border_seconds,
                                          .fraction_done = side->fraction_done + chunk->fraction};
    side->border_seconds = 0;
    if (side->moved && side->moved_rows[connection->number]) {
        dd_hint(err, "set hot_standby_feedback, or compare by a key that has an index");
        dd_fail(err, "%s: the table keeps changing, and a snapshot of it would stall replay",
                connection->session->label);
        side->extent.is_slow = true;
        return restart_side(work, connection->side, err);
    }
    if (!side->moved && pass->finish &&
        pass->finish(pass->context, connection, chunk, outcome, err))
        return -1;
    if (dd_session_busy(connection->session))
        return 0;
    side->fraction_done = outcome.fraction_done;
    side->under_way--;
    struct chunker *chunker = dealer(side);
    if (chunker && chunker->dense && !side->cut.stepped && pass->finish && rows < chunk->size / 4)
        chunker->dense = false;
    else
        sizer_learn(&side->sizer, chunk->size, pass->finish ? rows : -1, seconds);
    if (!chunks_remain(work, connection->side) && !side->under_way)
        return end_side(work, connection->side, err);
    if (snapshot_mind_replay(&side->snapshot, connection, err) == 0)
        return 0;
    return lost_snapshot(work, connection->side) ? restart_side(work, connection->side, err) : -1;
}

static int finish_statement(void *context, struct connection *connection, int64_t rows,
                            double seconds, struct dd_error *err)
{
    struct work *work = context;
    struct side_work *side = &work->side[connection->side];
    if (side->finding_border != connection)
        return finish_chunk(work, connection, rows, seconds, err);
    side->finding_border = NULL;
    side->border_seconds += seconds;
    if (!send_chunk(work, side->border_of, connection))
        start_chunk(work, connection);
    return 0;
}

static int shrink_chunk(struct work *work, struct connection *connection, struct dd_error *err)
{
    struct side_work *side = &work->side[connection->side];
    struct chunk *chunk = &side->chunks[connection->number];
    const int64_t size = MIN(chunk->size, MAX(side->extent.rows, 2));
    if (!chunk->timeouts)
        chunk->first_timeout_at = dd_clock();
    if (size == 1 ||
        has_tried_enough(connection->session, chunk->timeouts, chunk->first_timeout_at))
        return -1;
    side->sizer.size = MIN(side->sizer.size, MAX(size / SHRINK, 1));
    if (!side->cut.column_count && !side->cut.pages) {
        if (side->extent.is_slow || connection->session->traits & DD_BILLS_SCANS)
            return -1;
        side->extent.is_slow = true;
        if (restart_side(work, connection->side, err))
            return -1;
        return side->cut.column_count || side->cut.pages ? 0 : -1;
    }
    chunk->size = MAX(size / SHRINK, 1);
    chunk->timeouts++;
    struct chunker *finer = chunker_new(&side->extent, &side->cut, connection->session, chunk);
    finer->next = side->chunkers;
    side->chunkers = finer;
    side->under_way--;
    return 0;
}

static int mend(void *context, struct connection *connection, struct dd_error *err)
{
    struct work *work = context;
    struct side_work *side = &work->side[connection->side];
    struct dd_session *session = connection->session;
    if (lost_snapshot(work, connection->side))
        return restart_side(work, connection->side, err);
    if (side->finding_border == connection) {
        side->finding_border = NULL;
        if (session->outcome != DD_FAILED_TIMEOUT)
            return dd_session_recover(session, err);
        side->sizer.size /= SHRINK;
        return side->sizer.size && session->retry_seconds ? 0 : -1;
    }
    if (side->is_indelible && session->has_answered)
        return -1;
    if (session->outcome == DD_FAILED_TIMEOUT)
        return shrink_chunk(work, connection, err);
    if (dd_session_recover(session, err))
        return -1;
    send_statement(work, connection);
    return 0;
}

static bool is_narrowed(const struct scope *scope, const struct bucket_set *set, enum dd_side side)
{
    for (; set; set = set->within)
        if (selection_is_indexed(scope, set->layout, side))
            return true;
    return false;
}

static int plan_side(struct work *work, enum dd_side which, struct dd_error *err)
{
    const struct pass *pass = work->pass;
    const struct scope *scope = work->reader->scope;
    const struct dd_session *session = scope->side[which].session;
    const bool narrowed = is_narrowed(scope, pass->within, which);
    const int64_t rows = pass->in_window ? plan_expected_rows(scope) : plan_table_rows(scope);
    struct side_work *side = &work->side[which];
    side->extent = (struct extent){
        .scope = scope,
        .side = which,
        .layout = pass->layout,
        .rows = narrowed ? pass->rows_within : rows,
        .in_part = pass->in_window && scope->part.name,
        .in_window = pass->in_window && scope_is_windowed(scope),
        .narrowed = narrowed,
        .partitions = partitions_reached(scope, which, pass->in_window),
        .pages = pass->pages,
    };
    side->sizer = (struct sizer){
        .size = extent_rows_in(&side->extent, pass->pages ? SAFE_CHUNK_CELLS : FIRST_CHUNK_CELLS),
        .fixed_seconds = session->quickest_seconds,
        .timeout_seconds = (double)session->timeout_seconds,
    };
    if (begin_side(work, which, err) == 0)
        return 0;
    return lost_snapshot(work, which) ? restart_side(work, which, err) : -1;
}

static void work_free(struct work *work)
{
    drop_side(work, DD_SOURCE);
    drop_side(work, DD_TARGET);
}

int pass_run(const struct reader *reader, const struct pass *pass, struct dd_error *err)
{
    struct work work DD_CLEANUP(work_free) = {.reader = reader, .pass = pass};
    struct dd_error failure = {0}; /* One that is overcome must leave no hint behind. */
    int failed = 0;
    for (enum dd_side side = 0; side < DD_SIDES && !failed; side++)
        failed = pass->sides[side] && plan_side(&work, side, &failure);
    const struct task task = {.remains = chunks_remain,
                              .start = start_chunk,
                              .finish = finish_statement,
                              .mend = mend,
                              .context = &work};
    if (!failed)
        return connections_run(reader->connections, &task, err);
    *err = failure;
    return -1;
}
