#include "ddprobe/scan/measure.h"

#include "ddprobe/columns/canonical.h"
#include "libcommon/connector/sql.h"
#include "libcommon/core/text.h"

bool measure_is_cheap(const struct scope *scope, const struct field *axis, enum dd_side side)
{
    return scope_is_indexed(scope, axis, side) && !partitions_are_many(scope, side) &&
           !(scope->side[side].session->traits & DD_BILLS_SCANS);
}

struct measuring {
    const struct field *axis;
    enum dd_side side;
    struct span span;
};

static int take_ends(void *context, const struct dd_cell *cells, struct dd_error *err)
{
    (void)err;
    struct measuring *measuring = context;
    struct workspace workspace DD_CLEANUP(workspace_free) = {0};
    int64_t ends[2] = {0};
    for (size_t i = 0; i < DD_COUNT(ends); i++) {
        struct dd_cell cell = cells[i];
        canonical_cell(&measuring->axis->rule, measuring->side, &cell, &workspace);
        if (!axis_position(measuring->axis, &cell, &ends[i]))
            return 0;
    }
    measuring->span = (struct span){ends[0], ends[1]};
    return 0;
}

static char *end_of(const struct wording *wording, const struct field *axis, struct span span,
                    bool is_greatest)
{
    const struct reading *reading = &axis->side[wording->side];
    dd_auto_free char *walk = axis_walk(wording, axis, span, is_greatest);
    dd_auto_free char *end = wording->session->traits & DD_PLAIN_SQL
                                 ? dd_format("%s(%s)", is_greatest ? "MAX" : "MIN", reading->raw)
                                 : dd_format("(%s LIMIT 1)", walk);
    return dd_sql(reading->dialect, DD_SQL_CELL, reading->column, end);
}

/* MIN and MAX are a last resort: some types lack them, and some engines read a whole index. */
static char *ends_query(const struct wording *wording, const struct field *axis, struct span span)
{
    dd_auto_free char *least = end_of(wording, axis, span, false);
    dd_auto_free char *greatest = end_of(wording, axis, span, true);
    if (!(wording->session->traits & DD_PLAIN_SQL))
        return dd_format("SELECT %s, %s", least, greatest);
    dd_auto_free char *within = axis_between(wording, axis, span.low, span.high);
    return dd_format("SELECT %s, %s FROM %s WHERE %s", least, greatest,
                     wording->scope->side[wording->side].table->sql, within);
}

/* The values come as cells, on any engine. */
int measure_ends(const struct reader *reader, const struct field *axis, struct span *span,
                 struct dd_error *err)
{
    const struct scope *scope = reader->scope;
    const enum dd_side side = measure_is_cheap(scope, axis, DD_SOURCE) ? DD_SOURCE : DD_TARGET;
    struct dd_session *session = reader->connections->each[side].session;
    const struct wording wording = {.scope = scope, .side = side, .session = session};
    dd_auto_free char *sql = ends_query(&wording, axis, *span);
    const enum dd_type type = axis->rule.side[side].cell_type;
    struct measuring measuring = {.axis = axis, .side = side, .span = {1, 0}};
    const struct dd_query query = {
        .sql = sql,
        .width = 2,
        .types = (const enum dd_type[]){type, type},
        .handle_cells = take_ends,
        .context = &measuring,
        .repeatable = true,
    };
    const int failed = dd_session_run(session, &query, err);
    *span = measuring.span;
    return failed;
}

static int take_density(void *context, const char *const *cells, struct dd_error *err)
{
    (void)err;
    struct density *density = context;
    if (!dd_text_integer(cells[0], &density->span.low) ||
        !dd_text_integer(cells[1], &density->span.high) ||
        !dd_text_integer(cells[2], &density->rows) ||
        !dd_text_integer(cells[3], &density->positions))
        *density = (struct density){.span = {1, 0}};
    return 0;
}

int measure_density(const struct reader *reader, const struct field *axis, struct span span,
                    struct density *density, struct dd_error *err)
{
    struct dd_session *session = reader->connections->each[DD_SOURCE].session;
    const struct wording wording = {.scope = reader->scope, .side = DD_SOURCE, .session = session};
    dd_auto_free char *walk = axis_walk(&wording, axis, span, false);
    dd_auto_free char *position = axis_position_sql(axis, DD_SOURCE);
    dd_auto_free char *sql =
        dd_format("SELECT MIN(dd_at), MAX(dd_at), COUNT(*), COUNT(DISTINCT dd_at)"
                  " FROM (SELECT %s AS dd_at FROM (%s LIMIT %d) AS dd_first) AS dd_positions",
                  position, walk, DENSITY_ROWS);
    const struct dd_query query = {
        .sql = sql, .width = 4, .handle = take_density, .context = density, .repeatable = true};
    *density = (struct density){.span = {1, 0}};
    return dd_session_run(session, &query, err);
}
