#include "ddprobe/scan/tally.h"

#include <inttypes.h>
#include <stdlib.h>

#include "ddprobe/scan/buckets.h"
#include "ddprobe/types/encoding.h"
#include "ddprobe/types/value.h"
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

static bool wants(const struct tally *tally, enum dd_check one, enum dd_check other)
{
    const bool *checks = tally->comparison->job->definition.checks;
    return tally->key_checks && (checks[one] || checks[other]);
}

static size_t extreme_columns(const struct tally *tally)
{
    return wants(tally, DD_CHECK_MIN_KEY, DD_CHECK_MAX_KEY) ? tally->comparison->key_count : 0;
}

static bool counts_distinct(const struct tally *tally)
{
    return tally->key_checks && comparison_counts_distinct(tally->comparison, tally->side);
}

size_t tally_width(const struct tally *tally)
{
    return CELL_EXTREMES + 2 * extreme_columns(tally);
}

/* The condition that some part of the key is NULL; empty when none can be. */
static void add_null_test(struct dd_buf *test, const struct tally *tally)
{
    for (size_t i = 0; i < tally->comparison->key_count; i++) {
        const struct field *key = &tally->comparison->fields[i];
        if (key->side[tally->side].column->not_null && !key->rule.recipe[tally->side].makes_null)
            continue;
        dd_buf_separate(test, " OR ");
        dd_buf_addf(test, "%s IS NULL", field_nullness(key, tally->side));
    }
}

/* Something that is equal exactly when keys are, whatever the collation. */
static char *key_identity(const struct tally *tally)
{
    const struct comparison *comparison = tally->comparison;
    const struct reading *first = &comparison->fields->side[tally->side];
    if (comparison->key_count == 1 && comparison->fields->rule.form == FORM_NUMBER)
        return dd_strdup(first->raw);
    dd_auto_free char *text = encoding_text(comparison->fields, comparison->key_count, tally->side);
    dd_auto_free char *hex = dd_sql(first->dialect, DD_SQL_HEX, NULL, text);
    return dd_sql(first->dialect, DD_SQL_BYTE_ORDER, NULL, hex);
}

static void add_key_counts(struct dd_buf *sql, const struct tally *tally)
{
    dd_auto_buf is_null = {0};
    if (wants(tally, DD_CHECK_NULL_KEYS, DD_CHECK_NULL_KEYS) ||
        wants(tally, DD_CHECK_DISTINCT_KEYS, DD_CHECK_DUPLICATE_KEYS))
        add_null_test(&is_null, tally);
    if (is_null.length)
        dd_buf_addf(sql, ", COUNT(CASE WHEN %s THEN 1 END)", is_null.data);
    else
        dd_buf_add(sql, ", 0");

    dd_auto_free char *key = counts_distinct(tally) ? key_identity(tally) : NULL;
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
    if (key->rule.form == FORM_NUMBER || key->rule.form == FORM_FLOAT) {
        dd_auto_free char *extreme = dd_format("%s(%s)", function, reading->raw);
        dd_auto_free char *wire = field_wire_of(key, side, extreme);
        dd_buf_addf(sql, ", %s", wire);
    } else {
        dd_auto_free char *bytes = dd_sql(reading->dialect, DD_SQL_BYTE_ORDER, NULL, reading->wire);
        dd_buf_addf(sql, ", %s(%s)", function, bytes);
    }
}

static char *digest_of(const struct tally *tally)
{
    const struct comparison *comparison = tally->comparison;
    if (!tally->digests)
        return dd_strdup("0");
    dd_auto_free char *hash = encoding_hash(comparison->fields, comparison->compared_count,
                                            tally->side, comparison->native_hash);
    return dd_sql(comparison->side[tally->side].session->dialect, DD_SQL_SUM, NULL, hash);
}

static char *aggregate_list(const struct tally *tally)
{
    const struct comparison *comparison = tally->comparison;
    dd_auto_free char *digest = digest_of(tally);
    struct dd_buf sql = {0};
    dd_buf_addf(&sql, "COUNT(*), %s", digest);
    add_key_counts(&sql, tally);
    for (size_t i = 0; i < extreme_columns(tally); i++) {
        add_extreme(&sql, &comparison->fields[i], tally->side, "MIN");
        add_extreme(&sql, &comparison->fields[i], tally->side, "MAX");
    }
    return sql.data;
}

void tally_init(struct tally *tally)
{
    tally->label = buckets_label(tally->comparison, tally->grid, tally->side);
    tally->aggregates = aggregate_list(tally);
    tally->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    tally->buckets = dd_alloc(tally->grid->count + 1, sizeof *tally->buckets);
    tally->least = dd_alloc(tally->comparison->key_count, sizeof *tally->least);
    tally->greatest = dd_alloc(tally->comparison->key_count, sizeof *tally->greatest);
}

void tally_free(struct tally *tally)
{
    for (size_t i = 0; tally->buckets && i < tally->comparison->key_count; i++) {
        free(tally->least[i]);
        free(tally->greatest[i]);
    }
    free(tally->label);
    free(tally->aggregates);
    free(tally->buckets);
    free(tally->least);
    free(tally->greatest);
}

/*
 * One short index scan per bucket spares the server its hash table. The other conditions are
 * wrapped, so that the planner cannot repeat a scan of some other index for every bucket.
 */
static char *query_by_range(const struct tally *tally, const char *within,
                            const struct chunk *chunk)
{
    const struct side *side = &tally->comparison->side[tally->side];
    const int64_t width = tally->grid->width;
    const char *const others[] = {side->window, within, side->filter};
    dd_auto_buf one = {0};
    dd_buf_addf(&one, "SELECT dd_each.label, %s FROM %s WHERE %s", tally->aggregates,
                side->table->sql, chunk->condition);
    dd_buf_addf(&one,
                " AND %s BETWEEN dd_each.label * %" PRId64 " AND dd_each.label * %" PRId64
                " + %" PRId64,
                tally->grid->axis->side[tally->side].raw, width, width, width - 1);
    for (size_t i = 0; i < DD_COUNT(others); i++)
        if (others[i])
            dd_buf_addf(&one, " AND (%s) IS TRUE", others[i]);
    dd_auto_free char *first = dd_format("%" PRId64, chunk->low / width);
    dd_auto_free char *last = dd_format("%" PRId64, chunk->high / width);
    return dd_sql(side->session->dialect, DD_SQL_FOR_EACH, NULL, first, last, one.data);
}

char *tally_query(const struct tally *tally, const char *within, const struct chunk *chunk)
{
    const struct comparison *comparison = tally->comparison;
    const struct side *side = &comparison->side[tally->side];
    if (chunk->on_grid && chunk->low >= 0 && chunk->high < INT64_MAX - tally->grid->width &&
        dd_sql_has(side->session->dialect, DD_SQL_FOR_EACH, NULL))
        return query_by_range(tally, within, chunk);
    struct dd_buf sql = {0};
    dd_buf_addf(&sql, "SELECT %s, %s", tally->label, tally->aggregates);
    comparison_from(&sql, comparison, tally->side, side->window, within, chunk->condition);
    if (tally->grid->kind != GRID_NONE)
        dd_buf_add(&sql, " GROUP BY 1");
    return sql.data;
}

static void keep_extreme(char **kept, const char *seen, enum form form, int direction)
{
    if (seen && (!*kept || value_compare(form, seen, *kept) * direction > 0)) {
        free(*kept);
        *kept = dd_strdup(seen);
    }
}

static void add_bucket(struct bucket *sum, struct bucket part)
{
    sum->rows += part.rows;
    sum->digest += part.digest;
}

int tally_add(struct tally *tally, const char *const *cells, int64_t *rows, struct dd_error *err)
{
    struct bucket bucket = {0};
    size_t slot = 0;
    int64_t null_keys = 0;
    int64_t distinct_keys = 0;
    if (!grid_slot(tally->grid, cells[CELL_LABEL], &slot) ||
        !dd_text_integer(cells[CELL_ROWS], &bucket.rows) ||
        !dd_text_integer(cells[CELL_NULL_KEYS], &null_keys) ||
        !dd_text_integer(cells[CELL_DISTINCT_KEYS], &distinct_keys))
        return dd_fail(err, "a bucket's label or count makes no sense");
    if (bucket.rows && !value_wrapped_integer(cells[CELL_DIGEST], &bucket.digest))
        return dd_fail(err,
                       "a row could not be hashed; in MySQL, it may exceed max_allowed_packet");

    *rows += bucket.rows;
    (void)pthread_mutex_lock(&tally->lock);
    add_bucket(&tally->buckets[slot], bucket);
    add_bucket(&tally->total, bucket);
    tally->null_keys += null_keys;
    tally->distinct_keys += counts_distinct(tally) ? distinct_keys : bucket.rows - null_keys;
    for (size_t i = 0; i < extreme_columns(tally); i++) {
        enum form form = tally->comparison->fields[i].rule.form;
        keep_extreme(&tally->least[i], cells[CELL_EXTREMES + 2 * i], form, -1);
        keep_extreme(&tally->greatest[i], cells[CELL_EXTREMES + 2 * i + 1], form, 1);
    }
    (void)pthread_mutex_unlock(&tally->lock);
    return 0;
}
