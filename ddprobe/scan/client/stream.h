/*
 * One SELECT of plain columns. The server narrows the rows as far as SQL can say it; the stream
 * then drops those outside the window or the wanted buckets, and finds the bucket of each row that
 * is left.
 */
#ifndef DDPROBE_STREAM_H
#define DDPROBE_STREAM_H

#include "ddprobe/scan/client/hasher.h"

struct stream;

/* Runs on the connection's thread, with the row in the stream's hasher. */
typedef int stream_handler(struct stream *stream, size_t bucket, struct dd_error *err);

/* A copy of one bucket_set. */
struct bucket_filter {
    struct layout layout;
    bool *wanted; /* for each bucket */
};

/* The first member of a statement's own structure. */
struct stream {
    struct statement statement;
    const struct scope *scope;
    struct hasher hasher;
    bool key_is_own_hash, checks_window;
    struct layout layout;
    struct bucket_filter *filters;
    size_t filter_count;
    stream_handler *handle;
};

struct stream_request {
    const struct selection *selection;
    const struct layout *layout; /* may be NULL */
    size_t width; /* the first so many fields, with the key and timestamp among them */
    stream_handler *handle;
};

/* The caller frees the SQL. */
char *stream_sql(const struct reader *reader, const struct connection *connection,
                 const struct stream_request *request);
/* Sends it, as the connection's statement. The caller sets `close`, which calls stream_free(). */
void stream_send(struct stream *stream, const struct reader *reader, struct connection *connection,
                 const struct stream_request *request);
void stream_free(struct stream *stream);

#endif
