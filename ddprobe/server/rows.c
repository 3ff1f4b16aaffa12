/*
 * Rows as the server sends them to the search: the key's wire text, and for every other column
 * something short that differs when the column does. Long values travel only when asked for.
 */
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "ddprobe/columns/value.h"
#include "ddprobe/server/encoding.h"
#include "ddprobe/server/server.h"

/* The cells are the compared columns, then the bucket's label, then any values. */
struct rows_statement {
    struct statement statement;
    const struct scope *scope;
    struct rows_request request;
    uint64_t digests[];
};

char *server_key_hash(const struct reader *reader, enum dd_side side)
{
    const struct field *key = reader->scope->fields;
    const size_t key_count = reader->scope->pairing->key_count;
    if (!key_count)
        return NULL;
    const bool is_own_hash = key_count == 1 && field_is_searchable(key, DD_SOURCE) &&
                             field_is_searchable(key, DD_TARGET) &&
                             key->side[DD_SOURCE].column->type == DD_TYPE_INTEGER &&
                             key->side[DD_TARGET].column->type == DD_TYPE_INTEGER;
    if (is_own_hash)
        return dd_strdup(key->side[side].raw);
    return encoding_hash(key, key_count, side, reader->digest == DIGEST_NATIVE);
}

static int take_row(void *context, const char *const *cells, struct dd_error *err)
{
    struct rows_statement *own = context;
    const struct rows_request *request = &own->request;
    const struct pairing *pairing = own->scope->pairing;
    const char *const *after_columns = cells + pairing->compared_count;
    struct row row = {.key = cells, .digests = own->digests, .time = DD_NO_INSTANT};
    if (request->layout && !layout_find(request->layout, *after_columns++, &row.bucket))
        return dd_fail(err, "a bucket's label makes no sense");
    for (size_t i = pairing->key_count; i < pairing->compared_count; i++)
        own->digests[i - pairing->key_count] =
            cells[i] ? XXH3_64bits(cells[i], strlen(cells[i])) : 0;
    if (pairing->timestamp)
        row.time = value_instant(cells[pairing->timestamp - pairing->pairs]);
    if (request->values)
        row.values = after_columns;
    own->statement.rows++;
    return request->handle(request->context, &row, err);
}

static void close_rows(struct statement *statement, bool completed)
{
    (void)completed;
    free(statement);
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
        const struct field *field = &scope->fields[i];
        dd_auto_free char *cell =
            i < scope->pairing->key_count
                ? dd_strdup(field->side[side].wire)
                : encoding_fingerprint(field, side, reader->digest == DIGEST_NATIVE);
        dd_buf_addf(&sql, "%s%s", i ? ", " : "SELECT ", cell);
    }
    if (request->layout) {
        dd_auto_free char *label = selection_label(&wording, request->layout);
        dd_buf_addf(&sql, ", %s", label);
    }
    for (size_t i = 0; request->values && i < scope->pairing->compared_count; i++)
        dd_buf_addf(&sql, ", %s", scope->fields[i].side[side].wire);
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
    connection->statement = &own->statement;

    dd_auto_free char *sql = rows_sql(reader, connection, request);
    const size_t width = columns + (request->layout != NULL) + (request->values ? columns : 0);
    dd_session_send(
        connection->session,
        &(struct dd_query){.sql = sql, .width = width, .handle = take_row, .context = own});
}
