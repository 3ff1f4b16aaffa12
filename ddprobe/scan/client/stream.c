#include "ddprobe/scan/client/stream.h"

#include <stdlib.h>

#include "ddprobe/scan/axis.h"

enum {
    FEW_ROWS = 2000 /* cost less than a round trip, however they are sent */
};

/* The remainder of a whole number's magnitude, as ABS(MOD()) gives it. */
static size_t class_of_number(const struct dd_cell *cell, size_t classes)
{
    if (cell->type == DD_TYPE_INTEGER)
        return (size_t)llabs(cell->integer % (int64_t)classes);
    if (cell->type != DD_TYPE_DECIMAL)
        return classes;
    size_t remainder = 0;
    for (size_t i = 0; i < cell->length; i++)
        if (cell->bytes[i] >= '0' && cell->bytes[i] <= '9')
            remainder = (remainder * 10 + (size_t)(cell->bytes[i] - '0')) % classes;
    return remainder;
}

/* It must agree with selection_label(), by which a side that hashes in SQL sorts its rows. */
static size_t find_bucket(struct stream *stream, const struct layout *layout)
{
    struct hasher *hasher = &stream->hasher;
    if (layout->kind == LAYOUT_NONE)
        return layout->count;
    if (layout->kind == LAYOUT_CLASSES && stream->key_is_own_hash)
        return class_of_number(hasher->cells, layout->count);
    if (layout->kind == LAYOUT_CLASSES)
        return hasher_hash(hasher, hasher->key_count) % layout->count;
    const struct dd_cell cell = hasher_cell(hasher, layout->axis);
    int64_t value = 0;
    return axis_position(layout->axis, &cell, &value) ? layout_bucket_of(layout, value)
                                                      : layout->count;
}

static bool is_selected(struct stream *stream)
{
    for (size_t i = 0; i < stream->filter_count; i++)
        if (!stream->filters[i].wanted[find_bucket(stream, &stream->filters[i].layout)])
            return false;
    return !stream->checks_window ||
           scope_owns(stream->scope, hasher_instant(&stream->hasher, stream->scope->timestamp));
}

/* Rows that are dropped count too: they took the server's time, and show that it is answering. */
static int take_cells(void *context, const struct dd_cell *cells, struct dd_error *err)
{
    struct stream *stream = context;
    stream->statement.rows++;
    hasher_take(&stream->hasher, cells);
    if (!is_selected(stream))
        return 0;
    return stream->handle(stream, find_bucket(stream, &stream->layout), err);
}

static void add_filter(struct stream *stream, const struct bucket_set *set)
{
    bool *wanted = dd_alloc(set->layout->count + 1, sizeof *wanted);
    for (size_t i = 0; i < set->count; i++)
        wanted[set->buckets[i]] = true;
    stream->filters = dd_resize(stream->filters, stream->filter_count + 1, sizeof *stream->filters);
    stream->filters[stream->filter_count++] = (struct bucket_filter){*set->layout, wanted};
}

char *stream_sql(const struct reader *reader, const struct connection *connection,
                 const struct stream_request *request)
{
    const struct scope *scope = reader->scope;
    const enum dd_side side = connection->side;
    struct wording wording = {.scope = scope, .side = side, .session = connection->session};
    /* Any other key's hash would cost the server more than sending the row does. */
    if (selection_key_is_own_hash(scope) && !(connection->session->traits & DD_CANNOT_HASH))
        wording.key_hash = scope->fields->side[side].raw;
    struct dd_buf sql = {0};
    for (size_t i = 0; i < request->width; i++)
        dd_buf_addf(&sql, "%s%s", i ? ", " : "SELECT ", scope->fields[i].side[side].cell);
    selection_add_from(&sql, &wording, request->selection);
    return sql.data;
}

void stream_send(struct stream *stream, const struct reader *reader, struct connection *connection,
                 const struct stream_request *request)
{
    hasher_init(&stream->hasher, reader, connection->side);
    stream->scope = reader->scope;
    stream->checks_window =
        request->selection->in_window && reader->scope->side[connection->side].window_is_loose;
    stream->key_is_own_hash = selection_key_is_own_hash(reader->scope);
    stream->layout = request->layout ? *request->layout : (struct layout){.kind = LAYOUT_NONE};
    stream->handle = request->handle;
    for (const struct bucket_set *set = request->selection->buckets; set; set = set->within)
        add_filter(stream, set);
    connection->statement = &stream->statement;

    dd_auto_free char *sql = stream_sql(reader, connection, request);
    dd_auto_free enum dd_type *types = dd_alloc(request->width, sizeof *types);
    for (size_t i = 0; i < request->width; i++)
        types[i] = reader->scope->fields[i].rule.side[connection->side].cell_type;
    const int64_t rows = reader->scope->side[connection->side].table->rows;
    const struct dd_query query = {
        .sql = sql,
        .width = request->width,
        .types = types,
        .bulk = !request->selection->keys && (rows < 0 || rows > FEW_ROWS),
        .handle_cells = take_cells,
        .context = stream,
    };
    dd_session_send(connection->session, &query);
}

void stream_free(struct stream *stream)
{
    for (size_t i = 0; i < stream->filter_count; i++)
        free(stream->filters[i].wanted);
    free(stream->filters);
    hasher_free(&stream->hasher);
}
