#include "ddprobe/scan/selection.h"

#include <inttypes.h>

#include "libcommon/connector/sql.h"

enum {
    LIST_LIMIT = 10000, /* some engines refuse a longer IN list */
    FEW_RANGES = 16,    /* so few are cheaper to test than a label is to compute */
};

static bool is_time(const struct field *axis)
{
    return axis->rule.form == FORM_MOMENT;
}

char *selection_between(const struct wording *wording, const struct field *axis, int64_t low,
                        int64_t high)
{
    const enum dd_side side = wording->side;
    const char *raw = axis->side[side].raw;
    if (!is_time(axis))
        return dd_format("%s BETWEEN %" PRId64 " AND %" PRId64, raw, low, high);
    dd_auto_free char *start = field_moment(axis, side, wording->session, low * DD_SECOND);
    dd_auto_free char *end = field_moment(axis, side, wording->session, (high + 1) * DD_SECOND);
    return dd_format("%s >= %s AND %s < %s", raw, start, raw, end);
}

/* Such as: CASE WHEN "id" BETWEEN 1 AND 21250 THEN ("id" / 254) END */
static char *range_label(const struct wording *wording, const struct layout *layout)
{
    const struct reading *axis = &layout->axis->side[wording->side];
    dd_auto_free char *inside = selection_between(wording, layout->axis, layout->low, layout->high);
    dd_auto_free char *width = dd_format("%" PRId64, layout->width);
    dd_auto_free char *seconds =
        is_time(layout->axis) ? dd_sql(axis->dialect, DD_SQL_EPOCH, axis->column, axis->raw) : NULL;
    dd_auto_free char *label =
        seconds ? dd_sql(axis->dialect, DD_SQL_QUOTIENT, NULL, seconds, width)
                : dd_sql(axis->dialect, DD_SQL_QUOTIENT, axis->column, axis->raw, width);
    return dd_format("CASE WHEN %s THEN %s END", inside, label);
}

char *selection_label(const struct wording *wording, const struct layout *layout)
{
    if (layout->kind == LAYOUT_RANGES)
        return range_label(wording, layout);
    if (layout->kind == LAYOUT_CLASSES)
        return dd_format("ABS(MOD(%s, %zu))", wording->key_hash, layout->count);
    return dd_strdup("NULL");
}

bool selection_is_indexed(const struct scope *scope, const struct layout *layout, enum dd_side side)
{
    return layout->kind == LAYOUT_RANGES && scope_is_indexed(scope, layout->axis, side);
}

static void add_ranges(struct dd_buf *sql, const struct wording *wording,
                       const struct layout *layout, const size_t *buckets, size_t count)
{
    for (size_t first = 0, last = 0; first < count; first = ++last) {
        while (last + 1 < count && buckets[last + 1] == buckets[last] + 1)
            last++;
        dd_auto_free char *range =
            selection_between(wording, layout->axis, layout_low(layout, buckets[first]),
                              layout_high(layout, buckets[last]));
        dd_buf_addf(sql, "%s(%s)", first ? " OR " : "", range);
    }
}

static void add_labels(struct dd_buf *sql, const struct layout *layout, const char *label,
                       const size_t *buckets, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (i % LIST_LIMIT == 0)
            dd_buf_addf(sql, "%s%s IN (", i ? ") OR " : "", label);
        dd_buf_addf(sql, "%s%" PRId64, i % LIST_LIMIT ? ", " : "",
                    layout_label(layout, buckets[i]));
    }
    dd_buf_add(sql, ")");
}

static void add_inside(struct dd_buf *sql, const struct wording *wording,
                       const struct layout *layout, const size_t *buckets, size_t count)
{
    dd_auto_free char *label = selection_label(wording, layout);
    if (count == layout->count && layout->kind == LAYOUT_CLASSES) {
        dd_buf_addf(sql, "%s IS NOT NULL", label);
        return;
    }
    if (layout->kind != LAYOUT_RANGES ||
        (count > FEW_RANGES && !selection_is_indexed(wording->scope, layout, wording->side))) {
        add_labels(sql, layout, label, buckets, count);
        return;
    }
    dd_buf_add(sql, "(");
    add_ranges(sql, wording, layout, buckets, count);
    dd_buf_add(sql, ")");
    if (is_time(layout->axis)) /* An impossible date lies in a range, yet belongs outside. */
        dd_buf_addf(sql, " AND %s IS NOT NULL", label);
}

static void add_outside(struct dd_buf *sql, const struct wording *wording,
                        const struct layout *layout)
{
    if (layout->kind == LAYOUT_RANGES && !is_time(layout->axis)) {
        const char *raw = layout->axis->side[wording->side].raw;
        dd_buf_addf(sql, "%s < %" PRId64 " OR %s > %" PRId64 " OR %s IS NULL", raw, layout->low,
                    raw, layout->high, raw);
    } else {
        dd_auto_free char *label = selection_label(wording, layout);
        dd_buf_addf(sql, "%s IS NULL", label);
    }
}

/* The condition for the set's own buckets, whatever it lies within; NULL for all. */
static char *buckets_condition(const struct wording *wording, const struct bucket_set *set)
{
    const struct layout *layout = set->layout;
    if (set->count == layout->count + 1)
        return NULL;
    struct dd_buf sql = {0};
    const bool has_outside = set->buckets[set->count - 1] == layout->count;
    if (set->count > has_outside)
        add_inside(&sql, wording, layout, set->buckets, set->count - has_outside);
    if (has_outside) {
        dd_buf_separate(&sql, " OR ");
        add_outside(&sql, wording, layout);
    }
    return sql.data;
}

static void add_condition(struct dd_buf *all, const char *condition)
{
    if (condition) {
        dd_buf_separate(all, " AND ");
        dd_buf_addf(all, "(%s)", condition);
    }
}

char *selection_condition(const struct wording *wording, const struct bucket_set *set)
{
    struct dd_buf all = {0};
    for (; set; set = set->within) {
        dd_auto_free char *own = buckets_condition(wording, set);
        add_condition(&all, own);
    }
    return all.data;
}

void selection_add_from(struct dd_buf *sql, const struct wording *wording,
                        const struct selection *selection)
{
    const struct scope_side *side = &wording->scope->side[wording->side];
    dd_auto_free char *buckets = selection_condition(wording, selection->buckets);
    dd_auto_free char *keys = selection->keys ? keys_condition(wording, selection->keys) : NULL;
    dd_auto_buf all = {0};
    add_condition(&all, keys);
    add_condition(&all, selection->in_window ? side->window : NULL);
    add_condition(&all, buckets);
    add_condition(&all, selection->chunk ? selection->chunk->condition : NULL);
    add_condition(&all, side->filter);
    dd_buf_addf(sql, " FROM %s", side->table->sql);
    if (all.length)
        dd_buf_addf(sql, " WHERE %s", all.data);
}
