#include "ddprobe/scan/server/joined.h"

#include <sys/param.h>

#include "ddprobe/columns/value.h"
#include "ddprobe/scan/axis.h"
#include "ddprobe/scan/server/encoding.h"
#include "ddprobe/scan/server/server.h"
#include "libcommon/connector/sql.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"

enum {
    JOINED_ROWS = 2048,
    ROW_BYTES_LIMIT = 320, /* in wider rows the columns cost far more than the call of the hash */
    PARTITIONS_LIMIT = 16, /* each bucket is sought in every one */
    UNINDEXED_WIDTH = 8192,
};

/* Whether an index gives the side's rows in the key's order, and roughly as they are stored. */
static bool has_index(const struct scope *scope, enum dd_side side)
{
    const struct dd_table *table = scope->side[side].table;
    const struct dd_index *index = dd_table_index(table, scope->fields->side[side].column->name);
    if (!index || !index->in_order || index->nulls_first || table->partitions > PARTITIONS_LIMIT)
        return false;
    for (size_t i = 0; i < scope->pairing->key_count; i++)
        if (scope->pairing->pairs[i].expression[side] ||
            !dd_text_is(json_string_value(json_array_get(index->columns, i)),
                        scope->fields[i].side[side].column->name))
            return false;
    return true;
}

static bool can_join(const struct reader *reader, enum dd_side side)
{
    const struct scope *scope = reader->scope;
    const struct dd_session *session = scope->side[side].session;
    if (reader->method[side]->totals != server_totals)
        return false;
    for (size_t i = side; i < reader->connections->count; i += DD_SIDES)
        if (!reader->connections->each[i].session->self_test.can_join)
            return false;
    if (session->traits & DD_SKIPS_RANGES)
        return !scope->pairing->pairs->expression[side] &&
               dd_json_contains(scope->side[side].table->ordered,
                                scope->fields->side[side].column->name);
    return has_index(scope, side);
}

static int64_t bytes_per_row(const struct dd_table *table)
{
    return table->rows > 0 && table->bytes > 0 ? table->bytes / table->rows : 0;
}

/* A table that is all key is watched by its digest, which must then be of one kind throughout. */
int64_t joined_bucket_rows(const struct reader *reader, const struct field *axis)
{
    const struct scope *scope = reader->scope;
    const struct pairing *pairing = scope->pairing;
    if (reader->digest != DIGEST_PORTABLE || axis != scope->fields || !axis->rule.whole ||
        pairing->key_count >= pairing->compared_count)
        return 0;
    for (size_t i = 0; i < pairing->key_count; i++)
        if (!axis_is_possible(&scope->fields[i]))
            return 0;
    if (!can_join(reader, DD_SOURCE) || !can_join(reader, DD_TARGET))
        return 0;
    const int64_t bytes = MAX(bytes_per_row(scope->side[DD_SOURCE].table),
                              bytes_per_row(scope->side[DD_TARGET].table));
    return bytes > ROW_BYTES_LIMIT ? 0 : JOINED_ROWS;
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

char *joined_hash(const struct field *fields, size_t count, size_t key_count, enum dd_side side,
                  const char *from)
{
    dd_auto_buf order = {0};
    for (size_t i = 0; i < key_count; i++) {
        dd_buf_separate(&order, ", ");
        dd_buf_add(&order, fields[i].side[side].raw);
    }
    dd_auto_free char *text = encoding_lean_text(fields, count, side);
    return dd_sql(fields->side[side].dialect, DD_SQL_JOINED_HASH, NULL, text, order.data, from);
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
