#include "ddprobe/scan/sample.h"

#include <string.h>

#include "ddprobe/columns/canonical.h"
#include "ddprobe/columns/value.h"
#include "libcommon/connector/sql.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/value/cell.h"

enum {
    SAMPLE_ROWS = 100,
    KEPT_BYTES = 256, /* of a value: enough to tell how it is spelled */
};

static void add_condition(struct dd_buf *sql, const char *condition)
{
    if (condition)
        dd_buf_addf(sql, " AND (%s)", condition);
}

/* " FROM table WHERE …" for the rows in which the field is not NULL. */
static char *rows_with(const struct scope *scope, const struct field *field, enum dd_side side,
                       const char *condition)
{
    struct dd_buf sql = {0};
    dd_buf_addf(&sql, " FROM %s WHERE %s IS NOT NULL", scope->side[side].table->sql,
                field->side[side].raw);
    add_condition(&sql, condition);
    add_condition(&sql, scope->side[side].filter);
    return sql.data;
}

static int stream(const struct field *field, enum dd_side side, struct dd_session *session,
                  const char *sql, dd_cell_handler *handle, void *context, struct dd_error *err)
{
    const struct dd_query query = {
        .sql = sql,
        .width = 1,
        .types = &field->rule.side[side].cell_type,
        .max_rows = SAMPLE_ROWS,
        .handle_cells = handle,
        .context = context,
    };
    return dd_session_run(session, &query, err);
}

/* The evidence for each spelling. The binary side is read first, and then the text. */
struct votes {
    json_t *binaries; /* a set: the hashes, or the first bytes in hex, of the binary values */
    int64_t for_hex, for_bytes;
    int64_t rows[2], layers[2]; /* of binary values and of texts; see hex_layers() */
};

static void vote(struct votes *votes, const char *as_hex, const char *as_bytes)
{
    const bool is_hex = as_hex && json_object_get(votes->binaries, as_hex);
    const bool is_bytes = as_bytes && json_object_get(votes->binaries, as_bytes);
    votes->for_hex += is_hex && !is_bytes;
    votes->for_bytes += is_bytes && !is_hex;
}

static int take_binary_hash(void *context, const char *const *cells, struct dd_error *err)
{
    (void)err;
    struct votes *votes = context;
    if (cells[0] && value_is_decimal(cells[0]))
        dd_json_set(votes->binaries, cells[0], json_true());
    return 0;
}

static int take_text_hashes(void *context, const char *const *cells, struct dd_error *err)
{
    (void)err;
    vote(context, cells[0], cells[1]);
    return 0;
}

/* Hashes of the hex, so that no value need leave a server. NULL if that side cannot hash. */
static char *hashes_query(const struct scope *scope, const struct field *field, enum dd_side side)
{
    const struct reading *reading = &field->side[side];
    dd_auto_free char *text = dd_sql(reading->dialect, DD_SQL_TEXT, reading->column, reading->raw);
    dd_auto_free char *bytes = dd_sql(reading->dialect, DD_SQL_HEX, NULL, text);
    dd_auto_free char *as_hex = dd_sql(reading->dialect, DD_SQL_HASH, NULL, reading->text);
    dd_auto_free char *as_bytes = dd_sql(reading->dialect, DD_SQL_HASH, NULL, bytes);
    dd_auto_free char *rows = rows_with(scope, field, side, scope->side[side].window);
    if (!as_hex || !as_bytes || reading->session->traits & DD_PLAIN_SQL)
        return NULL;
    return dd_format("SELECT %s, %s%s LIMIT %d", as_hex,
                     reading->column->type == DD_TYPE_TEXT ? as_bytes : "0", rows, SAMPLE_ROWS);
}

/* How often it can be decoded as hex. Bytes may be hex themselves; their hex has a layer more. */
static int hex_layers(const char *bytes, size_t length)
{
    dd_auto_buf decoded = {0};
    if (!length || !dd_hex_decode(&decoded, bytes, length))
        return 0;
    return 1 + hex_layers(decoded.data, decoded.length);
}

static char *first_bytes_in_hex(const struct dd_cell *cell)
{
    struct dd_buf hex = {0};
    dd_hex_encode(&hex, cell->bytes, cell->length < KEPT_BYTES ? cell->length : KEPT_BYTES);
    return dd_buf_detach(&hex);
}

static void count_layers(struct votes *votes, bool is_text, const struct dd_cell *cell)
{
    votes->rows[is_text] += cell->length > 0;
    votes->layers[is_text] +=
        hex_layers(cell->bytes, cell->length < KEPT_BYTES ? cell->length : KEPT_BYTES);
}

static int take_binary(void *context, const struct dd_cell *cell, struct dd_error *err)
{
    (void)err;
    struct votes *votes = context;
    if (cell->type == DD_TYPE_NULL)
        return 0;
    dd_auto_free char *hex = first_bytes_in_hex(cell);
    dd_json_set(votes->binaries, hex, json_true());
    count_layers(votes, false, cell);
    return 0;
}

static int take_text(void *context, const struct dd_cell *cells, struct dd_error *err)
{
    (void)err;
    struct dd_cell cell = *cells;
    if (cell.type == DD_TYPE_NULL)
        return 0;
    while (cell.length && cell.bytes[cell.length - 1] == ' ')
        cell.length--;
    dd_auto_buf decoded = {0};
    dd_auto_free char *as_bytes = first_bytes_in_hex(cells);
    dd_auto_free char *as_hex = NULL;
    if (dd_hex_decode(&decoded, cell.bytes,
                      cell.length < 2 * KEPT_BYTES ? cell.length : 2 * KEPT_BYTES))
        as_hex =
            first_bytes_in_hex(&(struct dd_cell){.bytes = decoded.data, .length = decoded.length});
    vote(context, as_hex, as_bytes);
    count_layers(context, true, &cell);
    return 0;
}

/* Returns 1 if the hashes are all that can be learned, 0 if they did not settle it, or -1. */
static int vote_by_hashes(const struct scope *scope, const struct field *field,
                          struct dd_session *const sessions[DD_SIDES], enum dd_side binary,
                          struct votes *votes, struct dd_error *err)
{
    const enum dd_side text = binary == DD_SOURCE ? DD_TARGET : DD_SOURCE;
    dd_auto_free char *of_binary = hashes_query(scope, field, binary);
    dd_auto_free char *of_text = hashes_query(scope, field, text);
    if (!of_binary || !of_text)
        return 0;
    struct dd_query query = {
        .sql = of_binary, .width = 2, .handle = take_binary_hash, .context = votes};
    if (dd_session_run(sessions[binary], &query, err))
        return -1;
    if (!json_object_size(votes->binaries))
        return 1;
    query.sql = of_text;
    query.handle = take_text_hashes;
    return dd_session_run(sessions[text], &query, err) ? -1 : votes->for_hex != votes->for_bytes;
}

static int vote_by_values(const struct scope *scope, const struct field *field,
                          struct dd_session *const sessions[DD_SIDES], enum dd_side binary,
                          struct votes *votes, struct dd_error *err)
{
    const enum dd_side order[] = {binary, binary == DD_SOURCE ? DD_TARGET : DD_SOURCE};
    for (size_t i = 0; i < DD_COUNT(order); i++) {
        const enum dd_side side = order[i];
        dd_auto_free char *rows = rows_with(scope, field, side, scope->side[side].window);
        dd_auto_free char *sql = dd_format("SELECT %s%s", field->side[side].cell, rows);
        if (stream(field, side, sessions[side], sql, side == binary ? take_binary : take_text,
                   votes, err))
            return -1;
    }
    return 0;
}

/* With no value common to both samples, the texts are hex if on average they have a layer more. */
static bool votes_say_bytes(const struct votes *votes)
{
    if (votes->for_hex != votes->for_bytes)
        return votes->for_bytes > votes->for_hex;
    return votes->rows[false] && votes->rows[true] &&
           (double)votes->layers[true] / (double)votes->rows[true] <
               (double)votes->layers[false] / (double)votes->rows[false] + 0.5;
}

int sample_spelling(const struct scope *scope, const struct field *field,
                    struct dd_session *const sessions[DD_SIDES], bool *is_bytes,
                    struct dd_error *err)
{
    const enum dd_side binary =
        field->side[DD_SOURCE].column->type == DD_TYPE_BINARY ? DD_SOURCE : DD_TARGET;
    json_auto_t *binaries = json_object();
    struct votes votes = {.binaries = binaries};
    int outcome = vote_by_hashes(scope, field, sessions, binary, &votes, err);
    if (!outcome)
        outcome = vote_by_values(scope, field, sessions, binary, &votes, err);
    *is_bytes = votes_say_bytes(&votes);
    return outcome < 0 ? -1 : 0;
}

struct times {
    const struct rule *rule;
    enum dd_side side;
    struct workspace workspace;
    int64_t readable, unreadable;
    dd_instant last;
};

static int take_time(void *context, const struct dd_cell *cells, struct dd_error *err)
{
    (void)err;
    struct times *times = context;
    struct dd_cell cell = *cells;
    canonical_cell(times->rule, times->side, &cell, &times->workspace);
    times->last = canonical_instant(times->rule, &cell);
    if (cell.type == DD_TYPE_TEXT && cell.length && cell.bytes[0] == VALUE_UNREADABLE)
        times->unreadable += cell.length > 1;
    else
        times->readable += cell.type != DD_TYPE_NULL;
    return 0;
}

static int read_times(const struct scope *scope, enum dd_side side, struct dd_session *session,
                      const char *sql, struct times *times, struct dd_error *err)
{
    *times = (struct times){.rule = &scope->timestamp->rule, .side = side, .last = DD_NO_INSTANT};
    const int failed = stream(scope->timestamp, side, session, sql, take_time, times, err);
    workspace_free(&times->workspace);
    return failed;
}

int sample_check_timestamp(const struct scope *scope, enum dd_side side, struct dd_session *session,
                           struct dd_error *err)
{
    const struct field *field = scope->timestamp;
    if (field->side[side].column->type != DD_TYPE_TEXT)
        return 0;
    dd_auto_free char *rows = rows_with(scope, field, side, NULL);
    dd_auto_free char *sql = dd_format("SELECT %s%s", field->side[side].cell, rows);
    struct times times;
    if (read_times(scope, side, session, sql, &times, err))
        return -1;
    if (!times.unreadable || times.unreadable < times.readable)
        return 0;
    dd_hint(err, "convert it with --%s-expr", dd_side_names[side]);
    return dd_fail(
        err,
        "the timestamp column %s is text on the %s, and not a date or a time such as 2026-07-29 10:00:00",
        field->name, dd_side_names[side]);
}

int sample_time_edge(const struct scope *scope, enum dd_side side, struct dd_session *session,
                     bool newest, dd_instant from, dd_instant to, dd_instant *edge,
                     struct dd_error *err)
{
    const struct reading *reading = &scope->timestamp->side[side];
    dd_auto_free char *between = scope_between(scope, side, session, from, to);
    dd_auto_free char *rows = rows_with(scope, scope->timestamp, side, between);
    dd_auto_free char *extreme = dd_format("%s(%s)", newest ? "MAX" : "MIN", reading->raw);
    dd_auto_free char *cell = dd_sql(session->dialect, DD_SQL_CELL, reading->column, extreme);
    dd_auto_free char *sql = dd_format("SELECT %s%s", cell, rows);
    struct times times;
    if (read_times(scope, side, session, sql, &times, err))
        return -1;
    const bool is_inside = times.last >= from && (to == DD_NO_INSTANT || times.last < to);
    *edge = is_inside ? times.last : DD_NO_INSTANT;
    return 0;
}
