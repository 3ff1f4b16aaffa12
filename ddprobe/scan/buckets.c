#include "ddprobe/scan/buckets.h"

#include <inttypes.h>

#include "ddprobe/types/encoding.h"
#include "libcommon/connector/sql.h"

enum {
    LIST_LIMIT = 10000
}; /* some engines refuse a longer IN list */

static bool is_time(const struct field *axis)
{
    return axis->rule.form == FORM_MOMENT;
}

char *buckets_between(const struct comparison *comparison, const struct field *axis,
                      enum dd_side side, int64_t low, int64_t high)
{
    const char *raw = axis->side[side].raw;
    if (!is_time(axis))
        return dd_format("%s BETWEEN %" PRId64 " AND %" PRId64, raw, low, high);
    const struct dd_session *session = comparison->side[side].session;
    dd_auto_free char *start = field_moment(axis, side, session, low * DD_SECOND);
    dd_auto_free char *end = field_moment(axis, side, session, (high + 1) * DD_SECOND);
    return dd_format("%s >= %s AND %s < %s", raw, start, raw, end);
}

static char *range_label(const struct comparison *comparison, const struct grid *grid,
                         enum dd_side side)
{
    const struct reading *axis = &grid->axis->side[side];
    dd_auto_free char *inside =
        buckets_between(comparison, grid->axis, side, grid->low, grid->high);
    dd_auto_free char *width = dd_format("%" PRId64, grid->width);
    dd_auto_free char *seconds =
        is_time(grid->axis) ? dd_sql(axis->dialect, DD_SQL_EPOCH, axis->column, axis->raw) : NULL;
    dd_auto_free char *label =
        seconds ? dd_sql(axis->dialect, DD_SQL_QUOTIENT, NULL, seconds, width)
                : dd_sql(axis->dialect, DD_SQL_QUOTIENT, axis->column, axis->raw, width);
    return dd_format("CASE WHEN %s THEN %s END", inside, label);
}

static char *class_label(const struct comparison *comparison, const struct grid *grid,
                         enum dd_side side)
{
    const struct field *key = comparison->fields;
    bool is_own_hash = comparison->key_count == 1 && field_is_searchable(key, DD_SOURCE) &&
                       field_is_searchable(key, DD_TARGET) &&
                       key->side[DD_SOURCE].column->type == DD_TYPE_INTEGER &&
                       key->side[DD_TARGET].column->type == DD_TYPE_INTEGER;
    dd_auto_free char *hash =
        is_own_hash ? dd_strdup(key->side[side].raw)
                    : encoding_hash(key, comparison->key_count, side, comparison->native_hash);
    return dd_format("ABS(MOD(%s, %zu))", hash, grid->count);
}

char *buckets_label(const struct comparison *comparison, const struct grid *grid, enum dd_side side)
{
    if (grid->kind == GRID_NONE)
        return dd_strdup("NULL");
    return (grid->kind == GRID_RANGES ? range_label : class_label)(comparison, grid, side);
}

bool buckets_are_indexed(const struct comparison *comparison, const struct grid *grid,
                         enum dd_side side)
{
    return grid->kind == GRID_RANGES && comparison_is_indexed(comparison, grid->axis, side);
}

static void add_ranges(struct dd_buf *sql, const struct comparison *comparison,
                       const struct grid *grid, enum dd_side side, const size_t *slots,
                       size_t count)
{
    for (size_t first = 0, last = 0; first < count; first = ++last) {
        while (last + 1 < count && slots[last + 1] == slots[last] + 1)
            last++;
        dd_auto_free char *range =
            buckets_between(comparison, grid->axis, side, grid_slot_low(grid, slots[first]),
                            grid_slot_high(grid, slots[last]));
        dd_buf_addf(sql, "%s(%s)", first ? " OR " : "", range);
    }
}

static void add_labels(struct dd_buf *sql, const struct grid *grid, const char *label,
                       const size_t *slots, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (i % LIST_LIMIT == 0)
            dd_buf_addf(sql, "%s%s IN (", i ? ") OR " : "", label);
        dd_buf_addf(sql, "%s%" PRId64, i % LIST_LIMIT ? ", " : "", grid_label(grid, slots[i]));
    }
    dd_buf_add(sql, ")");
}

static void add_inside(struct dd_buf *sql, const struct comparison *comparison,
                       const struct grid *grid, enum dd_side side, const size_t *slots,
                       size_t count)
{
    enum {
        FEW = 16
    }; /* so few ranges are cheaper to test than a label is to compute */
    dd_auto_free char *label = buckets_label(comparison, grid, side);
    if (count == grid->count && grid->kind == GRID_CLASSES) {
        dd_buf_addf(sql, "%s IS NOT NULL", label);
        return;
    }
    if (grid->kind != GRID_RANGES ||
        (count > FEW && !buckets_are_indexed(comparison, grid, side))) {
        add_labels(sql, grid, label, slots, count);
        return;
    }
    dd_buf_add(sql, "(");
    add_ranges(sql, comparison, grid, side, slots, count);
    dd_buf_add(sql, ")");
    if (is_time(grid->axis)) /* an impossible date lies in a range, yet belongs to the outside */
        dd_buf_addf(sql, " AND %s IS NOT NULL", label);
}

static void add_outside(struct dd_buf *sql, const struct comparison *comparison,
                        const struct grid *grid, enum dd_side side)
{
    if (grid->kind == GRID_RANGES && !is_time(grid->axis)) {
        const char *raw = grid->axis->side[side].raw;
        dd_buf_addf(sql, "%s < %" PRId64 " OR %s > %" PRId64 " OR %s IS NULL", raw, grid->low, raw,
                    grid->high, raw);
    } else {
        dd_auto_free char *label = buckets_label(comparison, grid, side);
        dd_buf_addf(sql, "%s IS NULL", label);
    }
}

char *buckets_condition(const struct comparison *comparison, const struct grid *grid,
                        enum dd_side side, const size_t *slots, size_t count)
{
    struct dd_buf sql = {0};
    bool has_outside = slots[count - 1] == grid->count;
    size_t inside = count - has_outside;
    if (count == grid->count + 1)
        return NULL;
    if (inside)
        add_inside(&sql, comparison, grid, side, slots, inside);
    if (has_outside) {
        dd_buf_separate(&sql, " OR ");
        add_outside(&sql, comparison, grid, side);
    }
    return sql.data;
}
