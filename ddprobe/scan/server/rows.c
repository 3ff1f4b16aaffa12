/*
 * Rows as the server sends them to the search: the key's wire text, and for every other column
 * something short that differs when the column does. Long values travel only when asked for.
 * A column whose recipe is narrow comes as its plain value instead, and its rule is applied here.
 */
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "ddprobe/columns/canonical.h"
#include "ddprobe/columns/value.h"
#include "ddprobe/scan/server/encoding.h"
#include "ddprobe/scan/server/server.h"
#include "libcommon/connector/sql.h"
#include "libcommon/value/cell.h"

/* The cells are the compared columns, and then the bucket's label. */
struct rows_statement {
    struct statement statement;
    const struct scope *scope;
    struct rows_request request;
    enum dd_side side;
    struct dd_cell_room decoded, converted;
    struct workspace workspace;
    struct dd_buf *wires; /* one for each compared column; used where C has to make it */
    const char **columns; /* the row's cells, with those in their places */
    const char **values;
    uint64_t digests[];
};

char *server_key_hash(const struct reader *reader, enum dd_side side)
{
    const struct field *key = reader->scope->fields;
    const size_t key_count = reader->scope->pairing->key_count;
    if (!key_count)
        return NULL;
    if (selection_key_is_own_hash(reader->scope))
        return dd_strdup(key->side[side].raw);
    return encoding_hash(key, key_count, side, reader->digest == DIGEST_NATIVE);
}

/* Puts a plain value through its rule. Afterwards `*text` is its wire text, or NULL. */
static int apply_rule(struct rows_statement *own, size_t column, const char **text,
                      struct dd_error *err)
{
    const struct rule *rule = &own->scope->fields[column].rule;
    const enum dd_type *type = &rule->side[own->side].cell_type;
    struct dd_cell *cell = dd_cells_from_row(text, type, 1, &own->decoded);
    if (dd_cells_convert(cell, type, 1, &own->converted, err))
        return -1;
    canonical_cell(rule, own->side, cell, &own->workspace);
    *text = NULL;
    if (cell->type == DD_TYPE_NULL)
        return 0;
    struct dd_buf *wire = &own->wires[column];
    dd_buf_truncate(wire, 0);
    canonical_add_wire(wire, rule, cell);
    *text = dd_buf_text(wire);
    return 0;
}

/* Whether a column's cell is "hash|value". A cell for each would be too many for a wide table. */
static bool joins_value(const struct scope *scope, const struct rows_request *request,
                        size_t column)
{
    const struct rule *rule = &scope->fields[column].rule;
    return request->values && column >= scope->pairing->key_count && !rule_is_narrow(rule) &&
           form_is_variable(rule->form);
}

/* NULL comes as a hash of 0, unless it has a hash of its own, and as a value of ~. */
static int split_value(struct rows_statement *own, size_t column, const char *cell,
                       struct dd_error *err)
{
    const char *bar = cell ? strchr(cell, '|') : NULL;
    if (!bar)
        return dd_fail(err,
                       "a value could not be read; in MySQL, it may exceed max_allowed_packet");
    struct dd_buf *hash = &own->wires[column];
    dd_buf_truncate(hash, 0);
    dd_buf_add_bytes(hash, cell, (size_t)(bar - cell));
    own->columns[column] = strcmp(cell, "0|~") == 0 ? NULL : hash->data;
    own->values[column] = strcmp(bar, "|~") == 0 ? NULL : bar + 1;
    return 0;
}

static int take_row(void *context, const char *const *cells, struct dd_error *err)
{
    struct rows_statement *own = context;
    const struct rows_request *request = &own->request;
    const struct pairing *pairing = own->scope->pairing;
    struct row row = {.key = own->columns, .digests = own->digests, .time = DD_NO_INSTANT};
    if (request->layout &&
        !layout_find(request->layout, cells[pairing->compared_count], &row.bucket))
        return dd_fail(err, "a bucket's label makes no sense");
    for (size_t i = 0; i < pairing->compared_count; i++) {
        const bool is_plain_value = rule_is_narrow(&pairing->pairs[i].rule);
        const char **text = &own->columns[i];
        *text = cells[i];
        if (is_plain_value && apply_rule(own, i, text, err))
            return -1;
        own->values[i] = *text;
        if (joins_value(own->scope, request, i) && split_value(own, i, cells[i], err))
            return -1;
        if (i >= pairing->key_count)
            own->digests[i - pairing->key_count] = *text ? XXH3_64bits(*text, strlen(*text)) : 0;
    }
    if (pairing->timestamp)
        row.time = rule_instant(&pairing->timestamp->rule,
                                own->columns[pairing->timestamp - pairing->pairs]);
    row.values = request->values ? own->values : NULL;
    own->statement.rows++;
    return request->handle(request->context, &row, err);
}

static void close_rows(struct statement *statement, bool completed)
{
    (void)completed;
    struct rows_statement *own = (struct rows_statement *)statement;
    for (size_t i = 0; i < own->scope->pairing->compared_count; i++)
        dd_buf_free(&own->wires[i]);
    dd_cell_room_free(&own->decoded);
    dd_cell_room_free(&own->converted);
    workspace_free(&own->workspace);
    free(own->wires);
    free(own->columns);
    free(own->values);
    free(own);
}

static char *column_sql(const struct reader *reader, const struct rows_request *request,
                        size_t column, enum dd_side side)
{
    const struct field *field = &reader->scope->fields[column];
    const struct reading *reading = &field->side[side];
    if (rule_is_narrow(&field->rule))
        return dd_sql_cell_as_text(reading->session, reading->column, reading->raw);
    if (column < reader->scope->pairing->key_count)
        return dd_strdup(reading->wire);
    char *fingerprint = encoding_fingerprint(field, side, reader->row_digest == DIGEST_NATIVE);
    if (!joins_value(reader->scope, request, column))
        return fingerprint;
    dd_auto_free char *number = dd_format("COALESCE(%s, 0)", fingerprint);
    dd_auto_free char *text = dd_sql(reading->dialect, DD_SQL_TEXT, NULL, number);
    dd_auto_free char *both = dd_format("%s, COALESCE(%s, '~')", text, reading->wire);
    free(fingerprint);
    return dd_sql(reading->dialect, DD_SQL_JOIN, NULL, both);
}

static char *rows_sql(const struct reader *reader, const struct connection *connection,
                      const struct rows_request *request)
{
    const struct scope *scope = reader->scope;
    const enum dd_side side = connection->side;
    dd_auto_free char *key_hash = server_key_hash(reader, side);
    const struct wording wording = {
        .scope = scope, .side = side, .session = connection->session, .key_hash = key_hash};
    struct dd_buf sql = {0};
    for (size_t i = 0; i < scope->pairing->compared_count; i++) {
        dd_auto_free char *cell = column_sql(reader, request, i, side);
        dd_buf_addf(&sql, "%s%s", i ? ", " : "SELECT ", cell);
    }
    if (request->layout) {
        dd_auto_free char *label = selection_label(&wording, request->layout);
        dd_buf_addf(&sql, ", %s", label);
    }
    selection_add_from(&sql, &wording, &request->selection);
    return sql.data;
}

void server_rows(const struct reader *reader, struct connection *connection,
                 const struct rows_request *request)
{
    const size_t columns = reader->scope->pairing->compared_count;
    struct rows_statement *own = dd_alloc(1, sizeof *own + columns * sizeof *own->digests);
    own->statement.close = close_rows;
    own->scope = reader->scope;
    own->request = *request;
    own->side = connection->side;
    own->wires = dd_alloc(columns, sizeof *own->wires);
    own->columns = dd_alloc(columns, sizeof *own->columns);
    own->values = dd_alloc(columns, sizeof *own->values);
    connection->statement = &own->statement;

    dd_auto_free char *sql = rows_sql(reader, connection, request);
    const size_t width = columns + (request->layout != NULL);
    dd_session_send(
        connection->session,
        &(struct dd_query){.sql = sql, .width = width, .handle = take_row, .context = own});
}
