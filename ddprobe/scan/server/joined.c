#include "ddprobe/scan/server/joined.h"

#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "ddprobe/columns/value.h"
#include "ddprobe/scan/axis.h"
#include "ddprobe/scan/server/encoding.h"
#include "ddprobe/scan/server/server.h"
#include "libcommon/connector/sql.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"

enum {
    JOINED_ROWS = 2048,
    JOINED_WINDOW_ROWS = 512, /* some hours are far busier than others */
    ROW_BYTES_LIMIT = 320, /* in wider rows the columns cost far more than the call of the hash */
    PARTITIONS_LIMIT = 16, /* each bucket is sought in every one */
    UNINDEXED_WIDTH = 8192,
    TINY_ROWS = 65536,   /* in a larger table, a bucket's range is clearly the cheaper plan */
    MOST_BUCKETS = 1024, /* in one statement */
    FEWEST_BUCKETS = 128,
    STATEMENT_BYTES = 512 * 1024, /* MySQL needs some 150 times as much memory to run it */
    BUCKET_BYTES = 700,           /* of SQL, besides the columns and the filter */
};

/* The rows of a bucket are joined in the order of the axis, and then of the rest of the key. */
static const struct field *next_in_order(const struct scope *scope, const struct field *axis,
                                         const struct field *previous)
{
    const struct field *key = previous == axis ? scope->fields : previous + 1;
    key += key == axis;
    return key < scope->fields + scope->pairing->key_count ? key : NULL;
}

/*
 * Whether an index gives the side's rows in that order. Where its own columns are equal, the
 * primary key is taken to decide. A whole table must also be stored roughly so, or reading its
 * pages would cost less.
 */
static bool has_index(const struct scope *scope, const struct field *axis, enum dd_side side)
{
    const struct dd_table *table = scope->side[side].table;
    const struct dd_index *index = dd_table_index(table, axis->side[side].column->name);
    if (!index || index->nulls_first || table->partitions > PARTITIONS_LIMIT ||
        !(index->in_order || scope_is_windowed(scope)))
        return false;
    json_auto_t *order = json_copy(index->columns);
    dd_json_each(dd_table_primary_key(table), name)
        if (!dd_json_contains(order, json_string_value(name)))
            dd_json_append(order, json_incref(name));
    size_t place = 0;
    for (const struct field *field = axis; field; field = next_in_order(scope, axis, field))
        if (scope->pairing->pairs[field - scope->fields].expression[side] ||
            !dd_text_is(json_string_value(json_array_get(order, place++)),
                        field->side[side].column->name))
            return false;
    return true;
}

/* An engine that can neither loop over buckets nor group them gets each one's query in full. */
static bool spells_out_buckets(const struct scope_side *side)
{
    return !(side->session->traits & DD_SKIPS_RANGES) &&
           !dd_sql_has(side->session->dialect, DD_SQL_FOR_EACH, NULL);
}

/* If stale statistics make a table seem tiny, each of those queries may read all of it. */
static bool may_scan_for_each(const struct scope *scope, enum dd_side side)
{
    const int64_t rows = scope->side[side].table->rows;
    return spells_out_buckets(&scope->side[side]) && rows < TINY_ROWS &&
           rows < scope->side[DD_SIDES - 1 - side].table->rows / 4;
}

static bool can_join(const struct reader *reader, const struct field *axis, enum dd_side side)
{
    const struct scope *scope = reader->scope;
    if (reader->method[side]->totals != server_totals || scope_has_subquery(scope, side) ||
        may_scan_for_each(scope, side))
        return false;
    for (size_t i = side; i < reader->connections->count; i += DD_SIDES)
        if (!reader->connections->each[i].session->self_test.can_join)
            return false;
    if (!(scope->side[side].session->traits & DD_SKIPS_RANGES))
        return has_index(scope, axis, side);
    return axis->rule.whole && !scope->pairing->pairs->expression[side] &&
           dd_json_contains(scope->side[side].table->ordered, axis->side[side].column->name);
}

static int64_t bytes_per_row(const struct dd_table *table)
{
    return table->rows > 0 && table->bytes > 0 ? table->bytes / table->rows : 0;
}

/* Such a table is watched by its digest, which must then be of one kind throughout. */
static bool is_all_key(const struct scope *scope)
{
    const size_t columns =
        MIN(scope->pairing->compared_count, scope->side[DD_SOURCE].table->column_count);
    return scope->pairing->key_count >= columns;
}

/* Equal rows must lie in the same bucket and the same order, so their times must be exactly equal.
 */
static bool is_fit_axis(const struct scope *scope, const struct field *axis)
{
    if (!scope_is_windowed(scope))
        return axis == scope->fields && !axis_is_time(axis);
    return axis->rule.cuts_to <= 1;
}

size_t joined_statement_buckets(const struct scope *scope)
{
    size_t buckets = MOST_BUCKETS;
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        const struct scope_side *own = &scope->side[side];
        if (!spells_out_buckets(own))
            continue;
        dd_auto_free char *text =
            encoding_lean_text(scope->fields, scope->pairing->compared_count, side);
        const size_t bytes = BUCKET_BYTES + strlen(text) + (own->filter ? strlen(own->filter) : 0);
        buckets = MIN(buckets, STATEMENT_BYTES / bytes);
    }
    return buckets;
}

int64_t joined_bucket_rows(const struct reader *reader, const struct field *axis)
{
    const struct scope *scope = reader->scope;
    const struct pairing *pairing = scope->pairing;
    if (reader->digest != DIGEST_PORTABLE || !pairing->key_count || is_all_key(scope) ||
        !is_fit_axis(scope, axis))
        return 0;
    for (size_t i = 0; i < pairing->key_count; i++)
        if (!axis_is_possible(&scope->fields[i]))
            return 0;
    if (!can_join(reader, axis, DD_SOURCE) || !can_join(reader, axis, DD_TARGET))
        return 0;
    const int64_t bytes = MAX(bytes_per_row(scope->side[DD_SOURCE].table),
                              bytes_per_row(scope->side[DD_TARGET].table));
    if (bytes > ROW_BYTES_LIMIT || joined_statement_buckets(scope) < FEWEST_BUCKETS)
        return 0;
    return scope_is_windowed(scope) ? JOINED_WINDOW_ROWS : JOINED_ROWS;
}

/* Without an index nothing finds a border, so only the width of a range can bound its rows. */
bool joined_suits(const struct reader *reader, const struct layout *layout)
{
    const struct scope *scope = reader->scope;
    const unsigned traits =
        scope->side[DD_SOURCE].session->traits | scope->side[DD_TARGET].session->traits;
    if (layout->kind != LAYOUT_RANGES || layout->low < 0 ||
        layout->high > INT64_MAX - layout->width)
        return false;
    return !(traits & DD_SKIPS_RANGES) ||
           (scope->pairing->key_count == 1 && layout->width <= UNINDEXED_WIDTH);
}

/* An impossible date, such as February 30 or March 0, sorts just before the first of a month. */
bool joined_may_hold_others(const struct layout *layout, size_t bucket)
{
    const time_t start = layout_low(layout, bucket);
    const time_t end = layout_high(layout, bucket) + 1;
    struct tm first, next;
    return axis_is_time(layout->axis) &&
           (!gmtime_r(&start, &first) || !gmtime_r(&end, &next) || first.tm_mon != next.tm_mon ||
            first.tm_year != next.tm_year);
}

char *joined_hash(const struct scope *scope, const struct field *axis, enum dd_side side,
                  const char *from)
{
    const struct reading *leader = &axis->side[side];
    dd_auto_buf order = {0};
    dd_buf_add(&order, leader->raw);
    for (const struct field *key = axis; (key = next_in_order(scope, axis, key));)
        dd_buf_addf(&order, ", %s", key->side[side].raw);
    dd_auto_free char *text =
        encoding_lean_text(scope->fields, scope->pairing->compared_count, side);
    return dd_sql(leader->dialect, DD_SQL_JOINED_HASH, leader->column, text, order.data, from);
}

/*
 * The lean text of one row may be the full text of another, so a joined digest is set apart from a
 * row's. Doubts count differently on each side, so that no sum of them can agree.
 */
bool joined_digest(const char *answer, enum dd_side side, uint64_t *digest)
{
    *digest = side == DD_SOURCE ? 1 : UINT64_C(1) << 32;
    if (!answer)
        return true;
    if (!value_wrapped_integer(answer, digest))
        return false;
    *digest ^= UINT64_C(0x9E3779B97F4A7C15);
    return true;
}
