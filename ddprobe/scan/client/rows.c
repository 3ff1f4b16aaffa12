/* Rows as the search wants them: the key's wire text, and a digest of every other column. */
#include <stdlib.h>

#include "ddprobe/scan/client/client.h"
#include "ddprobe/scan/client/stream.h"

struct rows_statement {
    struct stream stream;
    struct rows_request request;
    struct hasher columns; /* their digests may be of another kind than the buckets' */
    uint64_t *digests;
    const char **wires;
    struct dd_buf *storage; /* one for each of `wires` */
};

static int take_row(struct stream *stream, size_t bucket, struct dd_error *err)
{
    struct rows_statement *own = (struct rows_statement *)stream;
    struct hasher *hasher = &stream->hasher;
    const struct rows_request *request = &own->request;
    const size_t wire_count = request->values ? hasher->compared_count : hasher->key_count;
    for (size_t i = 0; i < wire_count; i++)
        own->wires[i] = hasher_wire(hasher, &hasher->fields[i], &own->storage[i]);
    hasher_take(&own->columns, hasher->cells);
    hasher_digests(&own->columns, own->digests);
    const struct row row = {
        .bucket = bucket,
        .key = own->wires,
        .digests = own->digests,
        .time = hasher_instant(hasher, stream->scope->timestamp),
        .values = request->values ? own->wires : NULL,
    };
    return request->handle(request->context, &row, err);
}

static void close_rows(struct statement *statement, bool completed)
{
    (void)completed;
    struct rows_statement *own = (struct rows_statement *)statement;
    for (size_t i = 0; i < own->stream.hasher.compared_count; i++)
        dd_buf_free(&own->storage[i]);
    free(own->storage);
    free(own->wires);
    free(own->digests);
    hasher_free(&own->columns);
    stream_free(&own->stream);
    free(own);
}

void client_rows(const struct reader *reader, struct connection *connection,
                 const struct rows_request *request)
{
    const size_t columns = reader->scope->pairing->compared_count;
    struct rows_statement *own = dd_alloc(1, sizeof *own);
    *own = (struct rows_statement){
        .stream.statement.close = close_rows,
        .request = *request,
        .digests = dd_alloc(columns, sizeof *own->digests),
        .wires = dd_alloc(columns, sizeof *own->wires),
        .storage = dd_alloc(columns, sizeof *own->storage),
    };
    hasher_init(&own->columns, reader, connection->side);
    own->columns.portable = reader->row_digest == DIGEST_PORTABLE;
    const struct stream_request rows = {
        .selection = &request->selection,
        .layout = request->layout,
        .width = columns,
        .handle = take_row,
    };
    stream_send(&own->stream, reader, connection, &rows);
}
