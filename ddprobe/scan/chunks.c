/*
 * A chunk of an index ends at a border, the value that lies `size` entries further on. Whatever the
 * borders are, the chunks hold every row exactly once: the first and the last have no outer end.
 *
 * One value of the first column, such as a tenant's id, may have more rows than a chunk should.
 * Then the border is that same value, and its rows are cut along the index's next column:
 *
 *     a < 7;  a = 7 AND b < 500;  a = 7 AND b >= 500;  a > 7 AND a < 9;  a >= 9
 *
 * Every planner can serve those from the index, which is not true of row values or of OR.
 */
#include "ddprobe/scan/chunks.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "ddprobe/columns/value.h"
#include "ddprobe/scan/axis.h"
#include "libcommon/connector/sql.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"

/* A server may keep all the joined texts of a statement in memory until it ends. */
enum {
    JOINED_BUCKETS = 256,
    STEPPED_KEYS = 32768,
};

#define BEYOND_LAST_PAGE INT64_C(4294967295)

static const struct scope_side *side_of(const struct chunker *chunker)
{
    return &chunker->extent.scope->side[chunker->extent.side];
}

static const struct reading *reading_at(const struct chunker *chunker, size_t depth)
{
    return &chunker->positions[depth].field.side[chunker->extent.side];
}

static bool is_dense(const struct extent *extent, const struct dd_column *column)
{
    const struct layout *layout = extent->layout;
    const struct pairing *pairing = extent->scope->pairing;
    return layout && layout->axis == extent->scope->fields && pairing->key_count == 1 &&
           layout->axis->rule.whole && pairing->key_is_unique[extent->side] &&
           layout->axis->side[extent->side].column == column &&
           ((uint64_t)layout->high - (uint64_t)layout->low) / 2 < (uint64_t)extent->rows;
}

static bool is_joined(const struct chunker *chunker)
{
    const struct layout *layout = chunker->extent.layout;
    return layout && layout->joined && !chunker->cut.pages &&
           (!chunker->cut.column_count ||
            chunker->cut.columns[0] == layout->axis->side[chunker->extent.side].column);
}

/* Where rows are sparser than was planned, they span more buckets, so it leaves room. */
static int64_t joined_chunk_rows(const struct layout *layout)
{
    return (int64_t)MIN(layout->joined_limit / 2, JOINED_BUCKETS) * layout->joined_rows;
}

/* Ends a chunk at `border`, but first moves that back to its bucket's start if it can. Says so. */
static bool end_at_bucket(struct chunker *chunker, int64_t *border, struct chunk *chunk)
{
    const struct layout *layout = chunker->extent.layout;
    if (*border <= 0)
        return false;
    const int64_t start = *border - *border % layout->width;
    const bool can_move = start > MAX(chunker->rest.low, layout->low) && start <= layout->high;
    if (can_move)
        *border = start;
    chunk->near.high = *border - 1;
    chunker->rest.low = *border;
    return can_move;
}

struct chunk chunk_of_all(const struct cut *cut)
{
    return (struct chunk){
        .fraction = 1, .share = 1, .first_page = cut->first_page, .end_page = cut->end_page};
}

struct chunker *chunker_new(const struct extent *extent, const struct cut *cut,
                            const struct dd_session *idle, const struct chunk *whole)
{
    struct chunker *chunker = dd_alloc(1, sizeof *chunker);
    *chunker = (struct chunker){.extent = *extent, .cut = *cut, .whole = chunk_of_all(cut)};
    if (whole) {
        chunker->whole = *whole;
        chunker->whole.condition = whole->condition ? dd_strdup(whole->condition) : NULL;
    }
    size_t bound = 0;
    while (bound < cut->column_count &&
           axis_bind(&chunker->positions[bound].field, extent->side, idle, cut->columns[bound]))
        bound++;
    chunker->cut.column_count = bound;
    chunker->dense = bound && !whole && (cut->stepped || is_dense(extent, cut->columns[0]));
    chunker->rest = whole ? whole->near : (struct span){INT64_MIN, INT64_MAX};
    if (!is_joined(chunker))
        chunker->rest = (struct span){1, 0};
    chunker->at = chunker->dense ? extent->layout->low : chunker->whole.first_page;
    return chunker;
}

struct chunker *chunker_free(struct chunker *chunker)
{
    struct chunker *next = chunker->next;
    for (size_t i = 0; i < CUT_COLUMNS_LIMIT; i++) {
        field_free(&chunker->positions[i].field);
        free(chunker->positions[i].from);
    }
    free(chunker->border);
    free(chunker->whole.condition);
    free(chunker);
    return next;
}

static bool can_descend(const struct chunker *chunker)
{
    const struct position *position = &chunker->positions[chunker->depth];
    return chunker->depth + 1 < chunker->cut.column_count && position->from && !position->after;
}

static void add_equalities(struct dd_buf *sql, const struct chunker *chunker)
{
    for (size_t i = 0; i < chunker->depth; i++)
        dd_buf_addf(sql, "%s = %s AND ", reading_at(chunker, i)->raw, chunker->positions[i].from);
}

/*
 * A key that includes the timestamp can be tested for the window, which spares other partitions.
 * With any other key, that would read the table until it had found enough rows.
 */
static bool borders_know_window(const struct chunker *chunker)
{
    const struct extent *extent = &chunker->extent;
    if (!extent->in_window)
        return false;
    const struct dd_column *timestamp = extent->scope->timestamp->side[extent->side].column;
    return chunker->cut.columns[0] == timestamp ||
           dd_json_contains(dd_table_primary_key(side_of(chunker)->table), timestamp->name);
}

static char *border_query(const struct chunker *chunker)
{
    const struct reading *column = reading_at(chunker, chunker->depth);
    const char *from = chunker->positions[chunker->depth].from;
    dd_auto_buf beyond = {0};
    add_equalities(&beyond, chunker);
    if (from) /* A run of equal values that cannot be cut must not hold the border back. */
        dd_buf_addf(&beyond, "%s %s %s", column->raw, can_descend(chunker) ? ">=" : ">", from);
    else
        dd_buf_addf(&beyond, "%s IS NOT NULL", column->raw);
    if (borders_know_window(chunker))
        dd_buf_addf(&beyond, " AND (%s)", side_of(chunker)->window);
    if (chunker->extent.in_part)
        dd_buf_addf(&beyond, " AND (%s)", side_of(chunker)->part);
    if (chunker->whole.condition)
        dd_buf_addf(&beyond, " AND (%s)", chunker->whole.condition);
    const char *order = chunker->cut.nulls_first && !chunker->depth ? "1 NULLS FIRST" : "1";
    dd_auto_free char *is_from = can_descend(chunker)
                                     ? dd_format("CASE WHEN %s = %s THEN 1 END", column->raw, from)
                                     : dd_strdup("0");
    return dd_format(
        "SELECT %s, %s FROM (SELECT %s FROM %s WHERE %s ORDER BY %s LIMIT 1 OFFSET %" PRId64
        ") AS border",
        column->wire, is_from, column->raw, side_of(chunker)->table->sql, beyond.data, order,
        chunker->size);
}

static int take_border(void *context, const char *const *cells, struct dd_error *err)
{
    (void)err;
    struct chunker *chunker = context;
    free(chunker->border);
    chunker->border = cells[0] ? dd_strdup(cells[0]) : NULL;
    chunker->border_is_from = dd_text_is(cells[1], "1");
    return 0;
}

bool chunker_prepare(struct chunker *chunker, int64_t size, struct dd_session *session)
{
    chunker->size = chunker->whole.size ? MIN(size, chunker->whole.size) : size;
    if (chunker->cut.stepped)
        chunker->size = MIN(chunker->size, STEPPED_KEYS);
    else if (is_joined(chunker))
        chunker->size = MIN(chunker->size, joined_chunk_rows(chunker->extent.layout));
    if (!chunker->cut.column_count || chunker->dense)
        return false;
    free(chunker->border);
    chunker->border = NULL;
    chunker->border_is_from = false;
    dd_auto_free char *sql = border_query(chunker);
    dd_session_send(
        session,
        &(struct dd_query){.sql = sql, .width = 2, .handle = take_border, .context = chunker});
    return true;
}

/* The rows from the present position up to `to`, or to their end if that is NULL. */
static char *condition_up_to(const struct chunker *chunker, const char *to)
{
    const struct position *position = &chunker->positions[chunker->depth];
    const struct reading *column = reading_at(chunker, chunker->depth);
    if (!chunker->depth && !position->from && !to)
        return NULL;
    struct dd_buf sql = {0};
    add_equalities(&sql, chunker);
    if (position->from)
        dd_buf_addf(&sql, "%s %s %s%s", column->raw, position->after ? ">" : ">=", position->from,
                    to ? " AND " : "");
    else if (!to)
        dd_buf_add(&sql, "1 = 1");
    if (to && !position->from && !column->column->not_null)
        dd_buf_addf(&sql, "(%s < %s OR %s IS NULL)", column->raw, to, column->raw);
    else if (to)
        dd_buf_addf(&sql, "%s < %s", column->raw, to);
    return sql.data;
}

/* Takes over `to`. */
static char *advance(struct chunker *chunker, char *to)
{
    struct position *position = &chunker->positions[chunker->depth];
    char *condition = condition_up_to(chunker, to);
    free(position->from);
    position->from = to;
    position->after = false;
    if (!to && chunker->depth)
        chunker->positions[--chunker->depth].after = true;
    else
        chunker->done = !to;
    return condition;
}

static void next_dense(struct chunker *chunker, struct chunk *chunk)
{
    const int64_t left = chunker->extent.layout->high - chunker->at;
    chunk->on_axis = chunker->positions[0].from && left;
    chunk->low = chunker->at;
    chunker->at += MIN(left, chunker->size);
    if (left && is_joined(chunker))
        (void)end_at_bucket(chunker, &chunker->at, chunk);
    chunk->high = chunker->at - 1;
    chunk->condition = advance(chunker, left ? dd_format("%" PRId64, chunker->at) : NULL);
}

static void next_pages(struct chunker *chunker, const struct dd_session *session,
                       struct chunk *chunk)
{
    const struct chunk *whole = &chunker->whole;
    const double rows_per_page =
        (double)cut_rows_per_page(&chunker->cut, &chunker->extent) * whole->share;
    const int64_t pages = (int64_t)fmax((double)chunker->size / fmax(rows_per_page, 1), 1);
    dd_auto_free char *from = dd_format("%" PRId64, chunker->at);
    chunk->first_page = chunker->at;
    chunk->end_page = chunker->at = MIN(chunker->at + pages, chunker->whole.end_page);
    chunker->done = chunker->at == chunker->whole.end_page;
    dd_auto_free char *to =
        dd_format("%" PRId64, chunker->at == chunker->cut.pages ? BEYOND_LAST_PAGE : chunker->at);
    chunk->condition = dd_sql(session->dialect, DD_SQL_PAGE_RANGE, NULL, from, to);
    chunk->fraction = (double)pages / (double)MAX(whole->end_page - whole->first_page, 1);
}

/* A window's size is not known, but how much of its time is done can be. */
static void measure_window(const struct chunker *chunker, dd_instant reached, struct chunk *chunk)
{
    const struct scope *scope = chunker->extent.scope;
    if (chunker->extent.in_window && !chunker->depth && !chunker->whole.condition &&
        reached > scope->start && reached < scope->cutoff)
        chunk->fraction =
            (double)(reached - scope->start) / (double)(scope->cutoff - scope->start) -
            chunker->fraction;
}

/* The border that was found, or the start of its bucket if that is joined. */
static char *constant_for(struct chunker *chunker, const struct dd_session *session,
                          struct chunk *chunk)
{
    const struct extent *extent = &chunker->extent;
    const struct field *field = &chunker->positions[chunker->depth].field;
    const dd_instant reached = axis_is_time(field) ? value_instant(chunker->border) : DD_NO_INSTANT;
    measure_window(chunker, reached, chunk);

    int64_t border = 0;
    if (!chunker->depth && is_joined(chunker) &&
        axis_wire_position(extent->layout->axis, chunker->border, &border) &&
        end_at_bucket(chunker, &border, chunk)) {
        const struct wording wording = {
            .scope = extent->scope, .side = extent->side, .session = session};
        return axis_constant(&wording, extent->layout->axis, border);
    }
    if (!axis_is_time(field))
        return field_constant(field, extent->side, session, chunker->border);
    return reached == DD_NO_INSTANT || reached == INT64_MAX
               ? NULL
               : field_moment(field, extent->side, session, reached);
}

static bool next_range(struct chunker *chunker, const struct dd_session *session,
                       struct chunk *chunk)
{
    if (chunker->border_is_from && can_descend(chunker)) {
        chunker->depth++;
        return false;
    }
    if (chunker->depth)
        chunk->near.high = MIN(chunk->near.high, chunk->near.low);
    char *to = chunker->border ? constant_for(chunker, session, chunk) : NULL;
    /* A value that is finer than its constant, as nanoseconds are, would be found for ever. */
    if (to && dd_text_is(chunker->positions[chunker->depth].from, to)) {
        free(to);
        to = NULL;
    }
    chunk->condition = advance(chunker, to);
    return true;
}

bool chunker_next(struct chunker *chunker, const struct dd_session *session, struct chunk *chunk)
{
    *chunk = (struct chunk){
        .size = chunker->size,
        .near = chunker->rest,
        .fraction =
            (double)chunker->size / fmax((double)chunker->extent.rows * chunker->whole.fraction, 1),
        .share = chunker->whole.share,
        .timeouts = chunker->whole.timeouts,
        .first_timeout_at = chunker->whole.first_timeout_at,
    };
    if (chunker->cut.pages)
        next_pages(chunker, session, chunk);
    else if (chunker->dense)
        next_dense(chunker, chunk);
    else if (!chunker->cut.column_count)
        chunker->done = true;
    else if (!next_range(chunker, session, chunk))
        return false;
    if (chunker->done)
        chunk->fraction = fmax(1 - chunker->fraction, 0);
    chunk->fraction = fmin(chunk->fraction, 1 - chunker->fraction);
    chunker->fraction += chunk->fraction;
    chunk->fraction *= chunker->whole.fraction;
    if (chunker->whole.condition) {
        dd_auto_free char *own = chunk->condition;
        chunk->condition =
            dd_format("(%s) AND (%s)", chunker->whole.condition, own ? own : "1 = 1");
    }
    return true;
}
