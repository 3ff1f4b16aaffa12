/*
 * The one aggregate query that serves every check. It gives a row for each bucket, such as:
 *
 *   SELECT CASE WHEN "id" BETWEEN 1 AND 21250 THEN ("id" / 254) END, COUNT(*), sum(<row hash>), 0,
 * 0 FROM "orders" WHERE ("id" >= 1 AND "id" < 9000) GROUP BY 1
 */
#include <inttypes.h>
#include <stdlib.h>

#include "ddprobe/columns/value.h"
#include "ddprobe/scan/server/encoding.h"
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

static char *aggregate_list(const struct totals_statement *own)
{
    const struct scope *scope = own->scope;
    dd_auto_free char *digest = digest_of(own);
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
 * One short index scan per bucket spares the server its hash table. The other conditions are
 * wrapped, so that the planner cannot repeat a scan of some other index for every bucket.
 */
static char *query_by_range(const struct totals_statement *own, const struct wording *wording,
                            const char *aggregates)
{
    const struct scope_side *side = &own->scope->side[own->side];
    const struct layout *layout = own->request.layout;
    const struct selection *selection = &own->request.selection;
    const int64_t width = layout->width;
    dd_auto_free char *buckets = selection_condition(wording, selection->buckets);
    const char *const others[] = {side->window, side->part, buckets, side->filter};
    dd_auto_buf one = {0};
    dd_buf_addf(&one, "SELECT dd_each.label, %s FROM %s WHERE %s", aggregates, side->table->sql,
                selection->chunk->condition);
    dd_buf_addf(&one,
                " AND %s BETWEEN dd_each.label * %" PRId64 " AND dd_each.label * %" PRId64
                " + %" PRId64,
                layout->axis->side[own->side].raw, width, width, width - 1);
    for (size_t i = 0; i < DD_COUNT(others); i++)
        if (others[i])
            dd_buf_addf(&one, " AND (%s) IS TRUE", others[i]);
    dd_auto_free char *first = dd_format("%" PRId64, selection->chunk->low / width);
    dd_auto_free char *last = dd_format("%" PRId64, selection->chunk->high / width);
    return dd_sql(side->session->dialect, DD_SQL_FOR_EACH, NULL, first, last, one.data);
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
    if (part.rows && !value_wrapped_integer(cells[CELL_DIGEST], &part.digest))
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

static struct totals_statement statement_for(const struct reader *reader, enum dd_side side,
                                             const struct totals_request *request)
{
    return (struct totals_statement){
        .statement.close = close_totals,
        .scope = reader->scope,
        .side = side,
        .native = reader->digest == DIGEST_NATIVE,
        .request = *request,
    };
}

char *server_totals_sql(const struct reader *reader, const struct connection *connection,
                        const struct totals_request *request)
{
    const struct totals_statement own = statement_for(reader, connection->side, request);
    dd_auto_free char *key_hash = server_key_hash(reader, own.side);
    const struct wording wording = {
        .scope = own.scope, .side = own.side, .session = connection->session, .key_hash = key_hash};
    dd_auto_free char *aggregates = aggregate_list(&own);
    const struct chunk *chunk = request->selection.chunk;
    if (chunk && chunk->on_axis && chunk->low >= 0 &&
        chunk->high < INT64_MAX - request->layout->width &&
        dd_sql_has(connection->session->dialect, DD_SQL_FOR_EACH, NULL))
        return query_by_range(&own, &wording, aggregates);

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
                                                            .handle = take_bucket,
                                                            .context = own});
}
