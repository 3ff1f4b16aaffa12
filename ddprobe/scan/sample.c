#include "ddprobe/scan/sample.h"

#include <string.h>
#include <sys/param.h>

#include "ddprobe/columns/canonical.h"
#include "ddprobe/columns/value.h"
#include "libcommon/connector/sql.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/value/cell.h"

enum {
    SAMPLE_ROWS = 100,
    HEAD_ROWS = 10000, /* among which a sample is looked for outside the window */
    KEPT_BYTES = 256,  /* of a value: enough to tell how it is spelled */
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
    const struct scope *scope;
    const struct field *field;
    struct dd_session *const *sessions;
    enum dd_side order[DD_SIDES];
    bool in_window;

    json_t *binaries; /* a set: the hashes, or the first bytes in hex, of the binary values */
    int64_t matches[SPELLING_COUNT];
    int64_t rows[2], layers[2][SPELLING_COUNT]; /* of binary values and of texts */
};

/* " FROM …" for the rows to sample, in which `*value`, which the caller frees, is not NULL. */
static char *sampled_rows(const struct votes *votes, enum dd_side side, char **value)
{
    const struct scope_side *own = &votes->scope->side[side];
    const char *raw = votes->field->side[side].raw;
    if (votes->in_window || own->session->traits & DD_PLAIN_SQL) {
        *value = dd_strdup(raw);
        return rows_with(votes->scope, votes->field, side, votes->in_window ? own->window : NULL);
    }
    *value = dd_strdup("dd_value");
    return dd_format(" FROM (SELECT %s AS dd_value FROM %s WHERE %s LIMIT %d) AS dd_head"
                     " WHERE dd_value IS NOT NULL",
                     raw, own->table->sql, own->filter ? own->filter : "1 = 1", HEAD_ROWS);
}

/* The spelling with the most matches, or SPELLING_COUNT if there is no such one. */
static enum spelling best_match(const struct votes *votes)
{
    enum spelling best = SPELLING_COUNT;
    int64_t most = 0;
    for (enum spelling each = 0; each < SPELLING_COUNT; each++) {
        if (votes->matches[each] >= most)
            best = votes->matches[each] > most ? each : SPELLING_COUNT;
        most = MAX(most, votes->matches[each]);
    }
    return best;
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
    struct votes *votes = context;
    votes->rows[true]++;
    votes->matches[SPELLED_HEX] += cells[0] && json_object_get(votes->binaries, cells[0]);
    votes->matches[SPELLED_AS_BYTES] += cells[1] && json_object_get(votes->binaries, cells[1]);
    return 0;
}

/* Hashes of the hex, so that no value need leave a server. NULL if that side cannot hash. */
static char *hashes_query(const struct votes *votes, enum dd_side side)
{
    const struct reading *reading = &votes->field->side[side];
    dd_auto_free char *value = NULL;
    dd_auto_free char *rows = sampled_rows(votes, side, &value);
    dd_auto_free char *text = dd_sql(reading->dialect, DD_SQL_TEXT, reading->column, value);
    dd_auto_free char *hex = field_text_of(votes->field, side, value);
    dd_auto_free char *bytes = dd_sql(reading->dialect, DD_SQL_HEX, NULL, text);
    dd_auto_free char *as_hex = dd_sql(reading->dialect, DD_SQL_HASH, NULL, hex);
    dd_auto_free char *as_bytes = dd_sql(reading->dialect, DD_SQL_HASH, NULL, bytes);
    if (!as_hex || !as_bytes || reading->session->traits & DD_PLAIN_SQL)
        return NULL;
    return dd_format("SELECT %s, %s%s LIMIT %d", as_hex,
                     reading->column->type == DD_TYPE_TEXT ? as_bytes : "0", rows, SAMPLE_ROWS);
}

/* SQL knows only two of the spellings, so this settles nothing unless most texts match in one. */
static int vote_by_hashes(struct votes *votes, struct dd_error *err)
{
    dd_auto_free char *of_binary = hashes_query(votes, votes->order[0]);
    dd_auto_free char *of_text = hashes_query(votes, votes->order[1]);
    if (!of_binary || !of_text)
        return 0;
    struct dd_query query = {
        .sql = of_binary, .width = 2, .handle = take_binary_hash, .context = votes};
    if (dd_session_run(votes->sessions[votes->order[0]], &query, err))
        return -1;
    query.sql = of_text;
    query.handle = take_text_hashes;
    if (dd_session_run(votes->sessions[votes->order[1]], &query, err))
        return -1;
    const enum spelling best = best_match(votes);
    if (best == SPELLING_COUNT || votes->matches[best] * 2 <= votes->rows[true]) {
        memset(votes->matches, 0, sizeof votes->matches);
        votes->rows[true] = 0;
    }
    return 0;
}

/* How often it can be decoded. Bytes may be hex themselves; their hex has a layer more. */
static int layers_of(enum spelling spelling, const char *bytes, size_t length)
{
    dd_auto_buf decoded = {0};
    if (!length || spelling == SPELLED_AS_BYTES ||
        !spelling_read(spelling, &decoded, bytes, length))
        return 0;
    return 1 + layers_of(spelling, decoded.data, decoded.length);
}

static char *first_bytes_in_hex(const char *bytes, size_t length)
{
    struct dd_buf hex = {0};
    dd_hex_encode(&hex, bytes, MIN(length, KEPT_BYTES));
    return dd_buf_detach(&hex);
}

static int take_binary(void *context, const struct dd_cell *cell, struct dd_error *err)
{
    (void)err;
    struct votes *votes = context;
    if (cell->type == DD_TYPE_NULL || !cell->length)
        return 0;
    dd_auto_free char *hex = first_bytes_in_hex(cell->bytes, cell->length);
    dd_json_set(votes->binaries, hex, json_true());
    votes->rows[false]++;
    for (enum spelling each = 0; each < SPELLING_COUNT; each++)
        votes->layers[false][each] += layers_of(each, cell->bytes, cell->length);
    return 0;
}

static int take_text(void *context, const struct dd_cell *cell, struct dd_error *err)
{
    (void)err;
    struct votes *votes = context;
    if (cell->type == DD_TYPE_NULL || !cell->length)
        return 0;
    size_t unpadded = cell->length;
    while (unpadded && cell->bytes[unpadded - 1] == ' ')
        unpadded--;
    votes->rows[true]++;
    for (enum spelling each = 0; each < SPELLING_COUNT; each++) {
        const size_t length = each == SPELLED_AS_BYTES ? cell->length : unpadded;
        dd_auto_buf bytes = {0};
        if (!spelling_read(each, &bytes, cell->bytes, length))
            continue;
        dd_auto_free char *hex = first_bytes_in_hex(dd_buf_text(&bytes), bytes.length);
        votes->matches[each] += json_object_get(votes->binaries, hex) != NULL;
        votes->layers[true][each] += layers_of(each, cell->bytes, length);
    }
    return 0;
}

static int vote_by_values(struct votes *votes, struct dd_error *err)
{
    for (size_t i = 0; i < DD_SIDES; i++) {
        const enum dd_side side = votes->order[i];
        const struct reading *reading = &votes->field->side[side];
        dd_auto_free char *value = NULL;
        dd_auto_free char *rows = sampled_rows(votes, side, &value);
        dd_auto_free char *cell = dd_sql(reading->dialect, DD_SQL_CELL, reading->column, value);
        dd_auto_free char *sql = dd_format("SELECT %s%s", cell, rows);
        if (stream(votes->field, side, votes->sessions[side], sql, i ? take_text : take_binary,
                   votes, err))
            return -1;
    }
    return 0;
}

/* With no value common to both samples, it is the first in which the texts have a layer more. */
static enum spelling best_guess(const struct votes *votes)
{
    if (!votes->rows[true])
        return SPELLED_HEX;
    for (enum spelling each = SPELLED_HEX; each < SPELLING_COUNT; each++)
        if ((double)votes->layers[true][each] / (double)votes->rows[true] >=
            (double)votes->layers[false][each] / (double)MAX(votes->rows[false], 1) + 0.5)
            return each;
    return SPELLED_AS_BYTES;
}

int sample_spelling(const struct scope *scope, const struct field *field,
                    struct dd_session *const sessions[DD_SIDES], enum spelling *spelling,
                    struct dd_error *err)
{
    const bool source_is_binary = field->side[DD_SOURCE].column->type == DD_TYPE_BINARY;
    for (int in_window = 0; in_window < 2; in_window++) {
        json_auto_t *binaries = json_object();
        struct votes votes = {
            .scope = scope,
            .field = field,
            .sessions = sessions,
            .order = {source_is_binary ? DD_SOURCE : DD_TARGET,
                      source_is_binary ? DD_TARGET : DD_SOURCE},
            .in_window = in_window,
            .binaries = binaries,
        };
        if (vote_by_hashes(&votes, err) ||
            (best_match(&votes) == SPELLING_COUNT && vote_by_values(&votes, err)))
            return -1;
        const enum spelling matched = best_match(&votes);
        *spelling = matched == SPELLING_COUNT ? best_guess(&votes) : matched;
        if (matched != SPELLING_COUNT || votes.rows[true])
            break;
    }
    return 0;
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
