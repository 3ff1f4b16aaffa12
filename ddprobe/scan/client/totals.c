/*
 * Totals a stream's rows by bucket. Sums gather in small batches, so that the
 * connections of a side seldom meet at its lock and need little memory of their own.
 */
#include <stdlib.h>
#include <sys/param.h>

#include "ddprobe/columns/value.h"
#include "ddprobe/scan/client/client.h"
#include "ddprobe/scan/client/stream.h"
#include "libcommon/core/text.h"

enum {
    BATCH = 512
};

/* The work that a request and the checks call for, besides counting rows. */
struct needs {
    bool digests, null_keys, distinct_keys, extremes;
};

/* Wire texts of one key column; each is empty until `seen`. */
struct extremes {
    struct dd_buf least, greatest;
    bool seen;
};

struct totals_statement {
    struct stream stream;
    struct totals *into;
    struct needs needs;
    struct bucket_part parts[BATCH];
    size_t part_count;
    int64_t null_keys;
    int64_t unique_keys;       /* those that an index vouches for */
    struct extremes *extremes; /* for each key column */
    struct dd_buf wire;
};

static struct needs needs_of(const struct scope *scope, enum dd_side side,
                             const struct totals_request *request)
{
    const bool *checks = scope->definition->checks;
    const bool keys = request->key_checks;
    return (struct needs){
        .digests = request->digests,
        .null_keys =
            keys && (checks[DD_CHECK_NULL_KEYS] || checks[DD_CHECK_DISTINCT_KEYS] ||
                     checks[DD_CHECK_DUPLICATE_KEYS] || scope_counts_distinct(scope, side)),
        .distinct_keys = keys && scope_counts_distinct(scope, side),
        .extremes = keys && (checks[DD_CHECK_MIN_KEY] || checks[DD_CHECK_MAX_KEY]),
    };
}

static void flush_parts(struct totals_statement *own)
{
    totals_add_buckets(own->into, own->parts, own->part_count);
    own->part_count = 0;
}

/* Rows mostly come in the order of their buckets, so one part serves a long run of them. */
static void add_to_bucket(struct totals_statement *own, size_t bucket, uint64_t hash)
{
    if (!own->part_count || own->parts[own->part_count - 1].bucket != bucket) {
        if (own->part_count == BATCH)
            flush_parts(own);
        own->parts[own->part_count++] = (struct bucket_part){.bucket = bucket};
    }
    struct bucket *sums = &own->parts[own->part_count - 1].sums;
    sums->rows++;
    sums->digest += hash;
}

static int count_key(struct totals_statement *own, struct dd_error *err)
{
    struct hasher *hasher = &own->stream.hasher;
    if (hasher_key_has_null(hasher))
        own->null_keys++;
    else if (own->needs.distinct_keys)
        return totals_add_key(own->into, hasher_key_identity(hasher).text, err);
    else
        own->unique_keys++;
    return 0;
}

static void keep_text(struct dd_buf *kept, const char *text)
{
    dd_buf_truncate(kept, 0);
    dd_buf_add(kept, text);
}

static void widen_extremes(struct totals_statement *own, const struct field *key,
                           struct extremes *extremes)
{
    const char *wire = hasher_wire(&own->stream.hasher, key, &own->wire);
    if (!wire)
        return;
    if (!extremes->seen || value_compare(key->rule.form, wire, extremes->least.data) < 0)
        keep_text(&extremes->least, wire);
    if (!extremes->seen || value_compare(key->rule.form, wire, extremes->greatest.data) > 0)
        keep_text(&extremes->greatest, wire);
    extremes->seen = true;
}

static int take_row(struct stream *stream, size_t bucket, struct dd_error *err)
{
    struct totals_statement *own = (struct totals_statement *)stream;
    struct hasher *hasher = &stream->hasher;
    add_to_bucket(own, bucket,
                  own->needs.digests ? hasher_hash(hasher, hasher->compared_count) : 0);
    if (own->needs.null_keys && count_key(own, err))
        return -1;
    for (size_t i = 0; own->needs.extremes && i < hasher->key_count; i++)
        widen_extremes(own, &hasher->fields[i], &own->extremes[i]);
    return 0;
}

static void close_totals(struct statement *statement, bool completed)
{
    struct totals_statement *own = (struct totals_statement *)statement;
    if (completed) {
        flush_parts(own);
        totals_add_keys(own->into, own->null_keys, own->unique_keys);
    }
    for (size_t i = 0; i < own->stream.hasher.key_count; i++) {
        struct extremes *extremes = &own->extremes[i];
        if (completed)
            totals_add_extremes(own->into, i, extremes->least.data, extremes->greatest.data);
        dd_buf_free(&extremes->least);
        dd_buf_free(&extremes->greatest);
    }
    free(own->extremes);
    dd_buf_free(&own->wire);
    stream_free(&own->stream);
    free(own);
}

/* Without digests, only the key and the timestamp need to travel. */
static struct stream_request stream_for(const struct scope *scope,
                                        const struct totals_request *request)
{
    size_t width = request->digests ? scope->pairing->compared_count : scope->pairing->key_count;
    if (scope->timestamp)
        width = MAX(width, (size_t)(scope->timestamp - scope->fields) + 1);
    return (struct stream_request){
        .selection = &request->selection,
        .layout = request->layout,
        .width = width,
        .handle = take_row,
    };
}

/* Any server can count rows, so none need travel for that alone. */
static bool only_counts(const struct scope *scope, enum dd_side side,
                        const struct totals_request *request)
{
    const struct needs needs = needs_of(scope, side, request);
    return !needs.digests && !needs.null_keys && !needs.extremes &&
           request->layout->kind == LAYOUT_NONE && !request->selection.buckets &&
           !scope->side[side].window_is_loose;
}

struct count_statement {
    struct statement statement;
    struct totals *into;
};

static int take_count(void *context, const char *const *cells, struct dd_error *err)
{
    struct count_statement *own = context;
    if (!dd_text_integer(cells[0], &own->statement.rows))
        return dd_fail(err, "a count makes no sense");
    totals_add_bucket(own->into, 0, (struct bucket){.rows = own->statement.rows});
    return 0;
}

static void close_count(struct statement *statement, bool completed)
{
    (void)completed;
    free(statement);
}

static void send_count(struct connection *connection, const char *sql, struct totals *into)
{
    struct count_statement *own = dd_alloc(1, sizeof *own);
    *own = (struct count_statement){.statement.close = close_count, .into = into};
    connection->statement = &own->statement;
    dd_session_send(
        connection->session,
        &(struct dd_query){.sql = sql, .width = 1, .handle = take_count, .context = own});
}

char *client_totals_sql(const struct reader *reader, const struct connection *connection,
                        const struct totals_request *request)
{
    const struct scope *scope = reader->scope;
    if (!only_counts(scope, connection->side, request)) {
        const struct stream_request rows = stream_for(scope, request);
        return stream_sql(reader, connection, &rows);
    }
    const struct wording wording = {
        .scope = scope, .side = connection->side, .session = connection->session};
    struct dd_buf sql = {0};
    dd_buf_add(&sql, "SELECT COUNT(*)");
    selection_add_from(&sql, &wording, &request->selection);
    return sql.data;
}

void client_totals(const struct reader *reader, struct connection *connection,
                   const struct totals_request *request)
{
    const struct scope *scope = reader->scope;
    if (only_counts(scope, connection->side, request)) {
        dd_auto_free char *sql = client_totals_sql(reader, connection, request);
        send_count(connection, sql, request->into);
        return;
    }
    struct totals_statement *own = dd_alloc(1, sizeof *own);
    own->stream.statement.close = close_totals;
    own->into = request->into;
    own->needs = needs_of(scope, connection->side, request);
    own->extremes = dd_alloc(scope->pairing->key_count, sizeof *own->extremes);
    const struct stream_request rows = stream_for(scope, request);
    stream_send(&own->stream, reader, connection, &rows);
}
