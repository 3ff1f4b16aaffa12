/*
 * Each idle connection takes its side's next chunk, after finding where that ends if need be. A
 * side that is read under a snapshot lets go of it as soon as its own last chunk is done.
 */
#include "ddprobe/scan/pass.h"

#include <stdlib.h>

#include "ddprobe/scan/plan.h"

struct side_work {
    struct snapshot snapshot;
    struct chunker chunker;
    const struct connection *finding_border; /* the one that is, if any */
    double border_seconds;
    struct chunk chunks[CONNECTIONS_LIMIT]; /* the one that each connection is reading */
    size_t under_way;
};

struct work {
    const struct pass *pass;
    struct side_work side[DD_SIDES];
    bool failed;
    struct dd_error error;
};

static bool chunks_remain(void *context, enum dd_side side)
{
    const struct work *work = context;
    return work->pass->sides[side] && !work->side[side].chunker.done && !work->failed;
}

/* False if the chunker wants another border first. */
static bool send_chunk(struct work *work, struct connection *connection)
{
    struct side_work *side = &work->side[connection->side];
    struct chunk *chunk = &side->chunks[connection->number];
    free(chunk->condition);
    if (!chunker_next(&side->chunker, connection->session, chunk))
        return false;
    side->under_way++;
    work->pass->send(work->pass->context, connection, chunk);
    return true;
}

static void start_chunk(void *context, struct connection *connection)
{
    struct work *work = context;
    struct side_work *side = &work->side[connection->side];
    if (side->finding_border || (side->snapshot.held && !connection->holding))
        return;
    if (chunker_ask_border(&side->chunker, connection->session))
        side->finding_border = connection;
    else
        (void)send_chunk(work, connection); /* only a border can ask for another */
}

static int finish_chunk(struct work *work, struct connection *connection, int64_t rows,
                        double seconds)
{
    const struct pass *pass = work->pass;
    struct side_work *side = &work->side[connection->side];
    const struct chunk *chunk = &side->chunks[connection->number];
    const struct chunk_outcome outcome = {.rows = rows, .seconds = seconds + side->border_seconds};
    side->border_seconds = 0;
    if (pass->finish && pass->finish(pass->context, connection, chunk, outcome, &work->error))
        return -1;
    if (dd_session_busy(connection->session))
        return 0;
    chunker_learn(&side->chunker, chunk, pass->finish ? rows : -1, seconds);
    side->under_way--;
    return side->chunker.done && !side->under_way ? snapshot_release(&side->snapshot, &work->error)
                                                  : 0;
}

static void finish_statement(void *context, struct connection *connection, int64_t rows,
                             double seconds)
{
    struct work *work = context;
    struct side_work *side = &work->side[connection->side];
    if (work->failed)
        return;
    if (side->finding_border != connection) {
        work->failed = finish_chunk(work, connection, rows, seconds) != 0;
        return;
    }
    side->finding_border = NULL;
    side->border_seconds += seconds;
    if (!send_chunk(work, connection))
        start_chunk(work, connection);
}

static bool is_narrowed(const struct scope *scope, const struct bucket_set *set, enum dd_side side)
{
    for (; set; set = set->within)
        if (selection_is_indexed(scope, set->layout, side))
            return true;
    return false;
}

static int plan_side(struct work *work, const struct scope *scope, enum dd_side side,
                     struct dd_error *err)
{
    const struct pass *pass = work->pass;
    const bool narrowed = is_narrowed(scope, pass->within, side);
    const int64_t rows = pass->in_window ? plan_expected_rows(scope) : plan_table_rows(scope);
    const struct extent extent = {
        .scope = scope,
        .side = side,
        .layout = pass->layout,
        .rows = narrowed ? pass->rows_within : rows,
        .in_part = pass->in_window && scope->part.name,
        .in_window = pass->in_window && scope_is_windowed(scope),
        .narrowed = narrowed,
    };
    struct cut cut;
    if (cut_choose(&cut, &extent, &work->side[side].snapshot, err))
        return -1;
    chunker_init(&work->side[side].chunker, &extent, &cut);
    return 0;
}

static void work_free(struct work *work)
{
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        snapshot_abandon(&work->side[side].snapshot);
        chunker_free(&work->side[side].chunker);
        for (size_t i = 0; i < CONNECTIONS_LIMIT; i++)
            free(work->side[side].chunks[i].condition);
    }
}

int pass_run(const struct reader *reader, const struct pass *pass, struct dd_error *err)
{
    struct work work DD_CLEANUP(work_free) = {.pass = pass};
    for (enum dd_side side = 0; side < DD_SIDES; side++)
        work.side[side].snapshot = (struct snapshot){.connections = reader->connections,
                                                     .side = side,
                                                     .table = reader->scope->side[side].table};
    for (enum dd_side side = 0; side < DD_SIDES; side++)
        if (pass->sides[side] && plan_side(&work, reader->scope, side, err))
            return -1;
    const struct task task = {.remains = chunks_remain,
                              .start = start_chunk,
                              .finish = finish_statement,
                              .context = &work};
    const int failed = connections_run(reader->connections, &task, err);
    if (work.failed)
        *err = work.error;
    return work.failed ? -1 : failed;
}
