#include "ddprobe/scan/selection.h"

#include <inttypes.h>

#include "ddprobe/scan/axis.h"
#include "libcommon/connector/sql.h"
#include "libcommon/core/text.h"

enum {
    LIST_LIMIT = 10000, /* some engines refuse a longer IN list */
    FEW_RANGES = 16,    /* so few are cheaper to test than a label is to compute */
    RANGES_LIMIT = 200, /* some engines refuse a deeper expression */
};

/* Such as: CASE WHEN "id" BETWEEN 1 AND 21250 THEN ("id" / 254) END */
static char *range_label(const struct wording *wording, const struct layout *layout)
{
    const struct reading *axis = &layout->axis->side[wording->side];
    dd_auto_free char *inside = axis_between(wording, layout->axis, layout->low, layout->high);
    dd_auto_free char *width = dd_format("%" PRId64, layout->width);
    dd_auto_free char *position = axis_position_sql(layout->axis, wording->side);
    const struct dd_column *number = layout->axis->rule.whole ? axis->column : NULL;
    dd_auto_free char *label = dd_sql(axis->dialect, DD_SQL_QUOTIENT, number, position, width);
    return label ? dd_format("CASE WHEN %s THEN %s END", inside, label) : NULL;
}

char *selection_label(const struct wording *wording, const struct layout *layout)
{
    if (layout->kind == LAYOUT_RANGES)
        return range_label(wording, layout);
    if (layout->kind == LAYOUT_NONE)
        return dd_strdup("NULL");
    return wording->key_hash ? dd_format("ABS(MOD(%s, %zu))", wording->key_hash, layout->count)
                             : NULL;
}

bool selection_key_is_own_hash(const struct scope *scope)
{
    if (scope->pairing->key_count != 1)
        return false;
    for (enum dd_side side = 0; side < DD_SIDES; side++)
        if (!field_is_searchable(scope->fields, side) ||
            scope->fields->side[side].column->type != DD_TYPE_INTEGER)
            return false;
    return true;
}

bool selection_is_indexed(const struct scope *scope, const struct layout *layout, enum dd_side side)
{
    return layout->kind == LAYOUT_RANGES && scope_is_indexed(scope, layout->axis, side) &&
           (!partitions_are_many(scope, side) || partitions_go_by(scope, layout->axis, side));
}

static size_t count_ranges(const size_t *buckets, size_t count, size_t step)
{
    size_t ranges = 1;
    for (size_t i = 1; i < count; i++)
        ranges += buckets[i] - buckets[i - 1] > step;
    return ranges;
}

/* Buckets that are at most `step` apart share a range, so 1 gives exactly these buckets. */
static void add_ranges(struct dd_buf *sql, const struct wording *wording,
                       const struct layout *layout, const size_t *buckets, size_t count,
                       size_t step)
{
    for (size_t first = 0, last = 0; first < count; first = ++last) {
        while (last + 1 < count && buckets[last + 1] - buckets[last] <= step)
            last++;
        dd_auto_free char *range =
            axis_between(wording, layout->axis, layout_low(layout, buckets[first]),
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
                       const struct layout *layout, const char *label, const size_t *buckets,
                       size_t count)
{
    if (count == layout->count && layout->kind == LAYOUT_CLASSES) {
        dd_buf_addf(sql, "%s IS NOT NULL", label);
        return;
    }
    const bool indexed = selection_is_indexed(wording->scope, layout, wording->side);
    if (label && (layout->kind != LAYOUT_RANGES || (count > FEW_RANGES && !indexed))) {
        add_labels(sql, layout, label, buckets, count);
        return;
    }
    size_t step = 1;
    while (!label && count_ranges(buckets, count, step) > RANGES_LIMIT)
        step *= 2;
    dd_buf_add(sql, "(");
    add_ranges(sql, wording, layout, buckets, count, step);
    dd_buf_add(sql, ")");
    /* An impossible date lies in a range, yet belongs outside. */
    if (label && axis_is_time(layout->axis))
        dd_buf_addf(sql, " AND %s IS NOT NULL", label);
}

static bool is_by_key(const struct layout *layout)
{
    return layout->kind == LAYOUT_RANGES && !axis_is_time(layout->axis);
}

static void add_outside(struct dd_buf *sql, const struct wording *wording,
                        const struct layout *layout, const char *label)
{
    if (is_by_key(layout)) {
        dd_auto_free char *below = axis_before(wording, layout->axis, layout->low);
        dd_auto_free char *above = axis_after(wording, layout->axis, layout->high);
        dd_buf_addf(sql, "%s OR %s OR %s IS NULL", below, above,
                    layout->axis->side[wording->side].raw);
    } else {
        dd_buf_addf(sql, "%s IS NULL", label);
    }
}

/*
 * The condition for the set's own buckets, whatever it lies within; NULL for all. Without a label
 * only ranges can be worded, and the outside of time is no range.
 */
static char *buckets_condition(const struct wording *wording, const struct bucket_set *set)
{
    const struct layout *layout = set->layout;
    if (set->count == layout->count + 1)
        return NULL;
    const bool has_outside = set->buckets[set->count - 1] == layout->count;
    dd_auto_free char *label = selection_label(wording, layout);
    if (!label && !is_by_key(layout) && (has_outside || layout->kind != LAYOUT_RANGES))
        return NULL;
    struct dd_buf sql = {0};
    if (set->count > has_outside)
        add_inside(&sql, wording, layout, label, set->buckets, set->count - has_outside);
    if (has_outside) {
        dd_buf_separate(&sql, " OR ");
        add_outside(&sql, wording, layout, label);
    }
    return sql.data;
}

char *selection_by_labels(const struct wording *wording, const struct bucket_set *set)
{
    const bool has_outside = set->buckets[set->count - 1] == set->layout->count;
    dd_auto_free char *label = selection_label(wording, set->layout);
    dd_auto_buf any = {0};
    if (set->count > has_outside)
        add_labels(&any, set->layout, label, set->buckets, set->count - has_outside);
    if (has_outside) {
        dd_buf_separate(&any, " OR ");
        dd_buf_addf(&any, "%s IS NULL", label);
    }
    return dd_format("(%s)", any.data);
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
    add_condition(&all, selection->in_window ? side->part : NULL);
    add_condition(&all, buckets);
    add_condition(&all, selection->chunk ? selection->chunk->condition : NULL);
    add_condition(&all, selection->also);
    add_condition(&all, side->filter);
    dd_buf_addf(sql, " FROM %s", side->table->sql);
    if (all.length)
        dd_buf_addf(sql, " WHERE %s", all.data);
}

static int take_count(void *context, const char *const *cells, struct dd_error *err)
{
    return dd_text_integer(cells[0], context) ? 0 : dd_fail(err, "a count makes no sense");
}

void selection_send_number(const char *sql, struct dd_session *session, int64_t *number)
{
    *number = -1;
    dd_session_send(session, &(struct dd_query){
                                 .sql = sql, .width = 1, .handle = take_count, .context = number});
}

void selection_send_count(const struct wording *wording, const struct selection *selection,
                          struct dd_session *session, int64_t *count)
{
    dd_auto_buf sql = {0};
    dd_buf_add(&sql, "SELECT COUNT(*)");
    selection_add_from(&sql, wording, selection);
    selection_send_number(sql.data, session, count);
}
