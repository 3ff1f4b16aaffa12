/*
 * The one aggregate query that serves every check. It gives a row for each bucket, such as:
 *
 *   SELECT CASE WHEN "id" BETWEEN 1 AND 21250 THEN ("id" / 254) END, COUNT(*), sum(<row hash>), 0,
 * 0 FROM "orders" WHERE ("id" >= 1 AND "id" < 9000) GROUP BY 1
 */
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "ddprobe/columns/value.h"
#include "ddprobe/scan/server/encoding.h"
#include "ddprobe/scan/server/joined.h"
#include "ddprobe/scan/server/server.h"
#include "libcommon/connector/sql.h"
#include "libcommon/core/text.h"

enum {
    CELL_LABEL,
    CELL_ROWS,
    CELL_DIGEST,
    CELL_NULL_KEYS,
    CELL_DISTINCT_KEYS,
    CELL_EXTREMES
};

struct totals_statement {
    struct statement statement;
    const struct scope *scope;
    enum dd_side side;
    bool native;
    struct totals_request request;
    size_t first_joined, joined_count; /* buckets */
};

static bool wants(const struct totals_statement *own, enum dd_check one, enum dd_check other)
{
    const bool *checks = own->scope->definition->checks;
    return own->request.key_checks && (checks[one] || checks[other]);
}

static size_t extreme_columns(const struct totals_statement *own)
{
    return wants(own, DD_CHECK_MIN_KEY, DD_CHECK_MAX_KEY) ? own->scope->pairing->key_count : 0;
}

static bool counts_distinct(const struct totals_statement *own)
{
    return own->request.key_checks && scope_counts_distinct(own->scope, own->side);
}

static size_t answer_width(const struct totals_statement *own)
{
    return CELL_EXTREMES + 2 * extreme_columns(own);
}

/* The condition that some part of the key is NULL; empty when none can be. */
static void add_null_test(struct dd_buf *test, const struct totals_statement *own)
{
    for (size_t i = 0; i < own->scope->pairing->key_count; i++) {
        const struct field *key = &own->scope->fields[i];
        if (key->side[own->side].column->not_null && !key->rule.recipe[own->side].makes_null)
            continue;
        dd_buf_separate(test, " OR ");
        dd_buf_addf(test, "%s IS NULL", field_nullness(key, own->side));
    }
}

/* Something that is equal exactly when keys are, whatever the collation. */
static char *key_identity(const struct totals_statement *own)
{
    const struct scope *scope = own->scope;
    const struct reading *first = &scope->fields->side[own->side];
    if (scope->pairing->key_count == 1 && scope->fields->rule.form == DD_TYPE_DECIMAL)
        return dd_strdup(first->raw);
    dd_auto_free char *text = encoding_text(scope->fields, scope->pairing->key_count, own->side);
    dd_auto_free char *hex = dd_sql(first->dialect, DD_SQL_HEX, NULL, text);
    return dd_sql(first->dialect, DD_SQL_BYTE_ORDER, NULL, hex);
}

static void add_key_counts(struct dd_buf *sql, const struct totals_statement *own)
{
    dd_auto_buf is_null = {0};
    if (wants(own, DD_CHECK_NULL_KEYS, DD_CHECK_NULL_KEYS) || counts_distinct(own) ||
        wants(own, DD_CHECK_DISTINCT_KEYS, DD_CHECK_DUPLICATE_KEYS))
        add_null_test(&is_null, own);
    if (is_null.length)
        dd_buf_addf(sql, ", COUNT(CASE WHEN %s THEN 1 END)", is_null.data);
    else
        dd_buf_add(sql, ", 0");

    dd_auto_free char *key = counts_distinct(own) ? key_identity(own) : NULL;
    if (key && is_null.length)
        dd_buf_addf(sql, ", COUNT(DISTINCT CASE WHEN %s THEN NULL ELSE %s END)", is_null.data, key);
    else if (key)
        dd_buf_addf(sql, ", COUNT(DISTINCT %s)", key);
    else
        dd_buf_add(sql, ", 0");
}

/* Numbers go by size; all else by the bytes of its wire text, as value_compare() does. */
static void add_extreme(struct dd_buf *sql, const struct field *key, enum dd_side side,
                        const char *function)
{
    const struct reading *reading = &key->side[side];
    if (key->rule.form == DD_TYPE_DECIMAL || key->rule.form == DD_TYPE_FLOAT) {
        dd_auto_free char *extreme = dd_format("%s(%s)", function, reading->raw);
        dd_auto_free char *wire = field_wire_of(key, side, extreme);
        dd_buf_addf(sql, ", %s", wire);
    } else {
        dd_auto_free char *wire = field_wire_of(key, side, reading->raw);
        dd_auto_free char *bytes = dd_sql(reading->dialect, DD_SQL_BYTE_ORDER, NULL, wire);
        dd_buf_addf(sql, ", %s(%s)", function, bytes);
    }
}

static char *digest_of(const struct totals_statement *own)
{
    const struct scope *scope = own->scope;
    if (!own->request.digests)
        return dd_strdup("0");
    dd_auto_free char *hash =
        encoding_hash(scope->fields, scope->pairing->compared_count, own->side, own->native);
    return dd_sql(scope->side[own->side].session->dialect, DD_SQL_SUM, NULL, hash);
}

static char *aggregate_list(const struct totals_statement *own, const char *digest)
{
    const struct scope *scope = own->scope;
    struct dd_buf sql = {0};
    dd_buf_addf(&sql, "COUNT(*), %s", digest);
    add_key_counts(&sql, own);
    for (size_t i = 0; i < extreme_columns(own); i++) {
        add_extreme(&sql, &scope->fields[i], own->side, "MIN");
        add_extreme(&sql, &scope->fields[i], own->side, "MAX");
    }
    return sql.data;
}

/*
 * FROM and WHERE for the scope's rows that meet both conditions, of which the second may be NULL.
 * With `wraps`, the planner cannot use the scope's own conditions, and so repeat a scan of some
 * other index for every bucket.
 */
static char *rows_where(const struct totals_statement *own, const struct wording *wording,
                        const char *condition, const char *chunk, bool wraps)
{
    const struct scope_side *side = &own->scope->side[own->side];
    dd_auto_free char *buckets = selection_condition(wording, own->request.selection.buckets);
    const char *const others[] = {side->window, side->part, buckets, side->filter};
    struct dd_buf sql = {0};
    dd_buf_addf(&sql, "FROM %s WHERE %s", side->table->sql, condition);
    if (chunk)
        dd_buf_addf(&sql, " AND (%s)", chunk);
    for (size_t i = 0; i < DD_COUNT(others); i++)
        if (others[i])
            dd_buf_addf(&sql, " AND (%s)%s", others[i], wraps ? " IS TRUE" : "");
    return sql.data;
}

/* `from` is NULL for a group. */
static char *joined_aggregates(const struct totals_statement *own, const char *from)
{
    dd_auto_free char *hash = joined_hash(own->scope, own->request.layout->axis, own->side, from);
    return aggregate_list(own, hash);
}

/* One short index scan per bucket spares the server its hash table. NULL `aggregates` joins. */
static char *query_each(const struct totals_statement *own, const struct wording *wording,
                        struct span span, const char *aggregates)
{
    const struct layout *layout = own->request.layout;
    const struct reading *axis = &layout->axis->side[own->side];
    const int64_t width = layout->width;
    dd_auto_free char *first_position = dd_format("dd_each.label * %" PRId64, width);
    dd_auto_free char *end_position =
        dd_format("LEAST(%s + %" PRId64 ", %" PRId64 ")", first_position, width, span.high + 1);
    dd_auto_free char *start = dd_sql(axis->dialect, DD_SQL_VALUE_AT, axis->column, first_position);
    dd_auto_free char *end = dd_sql(axis->dialect, DD_SQL_VALUE_AT, axis->column, end_position);
    dd_auto_free char *within = axis_between(wording, layout->axis, span.low, span.high);
    dd_auto_free char *range =
        dd_format("%s >= %s AND %s < %s AND %s", axis->raw, start, axis->raw, end, within);
    dd_auto_free char *from =
        rows_where(own, wording, range, own->request.selection.chunk->condition, true);
    dd_auto_free char *joined = aggregates ? NULL : joined_aggregates(own, from);
    dd_auto_free char *one =
        dd_format("SELECT dd_each.label, %s %s", joined ? joined : aggregates, from);
    dd_auto_free char *first = dd_format("%" PRId64, span.low / width);
    dd_auto_free char *last = dd_format("%" PRId64, span.high / width);
    return dd_sql(wording->session->dialect, DD_SQL_FOR_EACH, NULL, first, last, one);
}

static void add_groups(struct dd_buf *sql, const struct totals_statement *own,
                       const struct wording *wording, const char *aggregates, const char *condition)
{
    dd_auto_free char *label = selection_label(wording, own->request.layout);
    dd_auto_free char *from =
        rows_where(own, wording, condition, own->request.selection.chunk->condition, false);
    dd_buf_separate(sql, " UNION ALL ");
    dd_buf_addf(sql, "SELECT %s, %s %s GROUP BY 1", label, aggregates, from);
}

static void add_joined_bucket(struct dd_buf *sql, const struct totals_statement *own,
                              const struct wording *wording, size_t bucket)
{
    const struct layout *layout = own->request.layout;
    const struct chunk *chunk = own->request.selection.chunk;
    const struct span span = {layout_low(layout, bucket), layout_high(layout, bucket)};
    const bool is_inside = chunk->on_axis && span.low >= chunk->low && span.high <= chunk->high;
    dd_auto_free char *range = axis_between(wording, layout->axis, span.low, span.high);
    dd_auto_free char *from =
        rows_where(own, wording, range, is_inside ? NULL : chunk->condition, false);
    dd_auto_free char *aggregates = joined_aggregates(own, from);
    dd_buf_separate(sql, " UNION ALL ");
    dd_buf_addf(sql, "SELECT %" PRId64 ", %s %s", layout_label(layout, bucket), aggregates, from);
}

/*
 * The joined buckets, and then row by row whatever the chunk holds below them, above them or
 * nowhere. So every row counts once, whichever buckets were chosen.
 */
static char *query_joined(const struct totals_statement *own, const struct wording *wording,
                          const char *aggregates)
{
    const struct layout *layout = own->request.layout;
    const struct reading *axis = &layout->axis->side[own->side];
    const size_t end = own->first_joined + own->joined_count;
    const struct span span = {layout_low(layout, own->first_joined), layout_high(layout, end - 1)};
    struct dd_buf sql = {0};
    if (wording->session->traits & DD_SKIPS_RANGES) {
        dd_auto_free char *range = axis_between(wording, layout->axis, span.low, span.high);
        dd_auto_free char *joined = joined_aggregates(own, NULL);
        add_groups(&sql, own, wording, joined, range);
    } else if (dd_sql_has(axis->dialect, DD_SQL_FOR_EACH, NULL)) {
        dd_auto_free char *each = query_each(own, wording, span, NULL);
        dd_buf_add(&sql, each);
    } else {
        for (size_t bucket = own->first_joined; bucket < end; bucket++)
            add_joined_bucket(&sql, own, wording, bucket);
    }
    const struct chunk *chunk = own->request.selection.chunk;
    if (chunk->on_axis && chunk->low >= span.low && chunk->high <= span.high)
        return sql.data;
    dd_auto_free char *below = axis_before(wording, layout->axis, span.low);
    dd_auto_free char *above = axis_after(wording, layout->axis, span.high);
    dd_auto_free char *nowhere = dd_format("%s IS NULL", axis->raw);
    add_groups(&sql, own, wording, aggregates, below);
    add_groups(&sql, own, wording, aggregates, above);
    if (!axis->column->not_null)
        add_groups(&sql, own, wording, aggregates, nowhere);
    return sql.data;
}

static bool read_digest(const struct totals_statement *own, size_t bucket, const char *answer,
                        uint64_t *digest)
{
    if (bucket >= own->first_joined && bucket < own->first_joined + own->joined_count)
        return joined_digest(answer, own->side, digest);
    return value_wrapped_integer(answer, digest);
}

static int take_bucket(void *context, const char *const *cells, struct dd_error *err)
{
    struct totals_statement *own = context;
    struct totals *totals = own->request.into;
    struct bucket part = {0};
    size_t bucket = 0;
    int64_t null_keys = 0;
    int64_t distinct_keys = 0;
    if (!layout_find(own->request.layout, cells[CELL_LABEL], &bucket) ||
        !dd_text_integer(cells[CELL_ROWS], &part.rows) ||
        !dd_text_integer(cells[CELL_NULL_KEYS], &null_keys) ||
        !dd_text_integer(cells[CELL_DISTINCT_KEYS], &distinct_keys))
        return dd_fail(err, "a bucket's label or count makes no sense");
    if (part.rows && !read_digest(own, bucket, cells[CELL_DIGEST], &part.digest))
        return dd_fail(err,
                       "a row could not be hashed; in MySQL, it may exceed max_allowed_packet");

    own->statement.rows += part.rows;
    totals_add_bucket(totals, bucket, part);
    totals_add_keys(totals, null_keys,
                    counts_distinct(own) ? distinct_keys : part.rows - null_keys);
    for (size_t i = 0; i < extreme_columns(own); i++)
        totals_add_extremes(totals, i, cells[CELL_EXTREMES + 2 * i],
                            cells[CELL_EXTREMES + 2 * i + 1]);
    return 0;
}

static void close_totals(struct statement *statement, bool completed)
{
    (void)completed;
    free(statement);
}

static void choose_joined(struct totals_statement *own)
{
    const struct layout *layout = own->request.layout;
    const struct chunk *chunk = own->request.selection.chunk;
    if (!layout->joined || !chunk)
        return;
    const struct span span = {MAX(chunk->near.low, layout->low),
                              MIN(chunk->near.high, layout->high)};
    if (span.low > span.high)
        return;
    own->first_joined = layout_bucket_of(layout, span.low);
    own->joined_count =
        MIN(layout_bucket_of(layout, span.high) - own->first_joined + 1, layout->joined_limit);
}

static struct totals_statement statement_for(const struct reader *reader, enum dd_side side,
                                             const struct totals_request *request)
{
    struct totals_statement own = {
        .statement.close = close_totals,
        .scope = reader->scope,
        .side = side,
        .native = reader->digest == DIGEST_NATIVE,
        .request = *request,
    };
    choose_joined(&own);
    return own;
}

char *server_totals_sql(const struct reader *reader, const struct connection *connection,
                        const struct totals_request *request)
{
    const struct totals_statement own = statement_for(reader, connection->side, request);
    dd_auto_free char *key_hash = server_key_hash(reader, own.side);
    const struct wording wording = {
        .scope = own.scope, .side = own.side, .session = connection->session, .key_hash = key_hash};
    dd_auto_free char *digest = digest_of(&own);
    dd_auto_free char *aggregates = aggregate_list(&own, digest);
    if (own.joined_count)
        return query_joined(&own, &wording, aggregates);
    const struct chunk *chunk = request->selection.chunk;
    if (chunk && chunk->on_axis && chunk->low >= 0 &&
        chunk->high < INT64_MAX - request->layout->width &&
        !scope_has_subquery(own.scope, own.side) &&
        dd_sql_has(connection->session->dialect, DD_SQL_FOR_EACH, NULL))
        return query_each(&own, &wording, (struct span){chunk->low, chunk->high}, aggregates);

    dd_auto_free char *label = selection_label(&wording, request->layout);
    struct dd_buf sql = {0};
    dd_buf_addf(&sql, "SELECT %s, %s", label, aggregates);
    selection_add_from(&sql, &wording, &request->selection);
    if (request->layout->kind != LAYOUT_NONE)
        dd_buf_add(&sql, " GROUP BY 1");
    return sql.data;
}

void server_totals(const struct reader *reader, struct connection *connection,
                   const struct totals_request *request)
{
    struct totals_statement *own = dd_alloc(1, sizeof *own);
    *own = statement_for(reader, connection->side, request);
    connection->statement = &own->statement;
    dd_auto_free char *sql = server_totals_sql(reader, connection, request);
    dd_session_send(connection->session, &(struct dd_query){.sql = sql,
                                                            .width = answer_width(own),
                                                            .joins = own->joined_count > 0,
                                                            .handle = take_bucket,
                                                            .context = own});
}
