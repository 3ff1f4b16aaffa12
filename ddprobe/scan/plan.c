#include "ddprobe/scan/plan.h"

#include <sys/param.h>

#include "ddprobe/columns/canonical.h"
#include "ddprobe/scan/axis.h"
#include "ddprobe/scan/server/joined.h"
#include "libcommon/connector/sql.h"

enum {
    UNKNOWN_TABLE_ROWS = 1000000,
    WINDOW_BUCKETS = 1024, /* its size is unknown, and a bucket that proves large is split */
};

int64_t plan_table_rows(const struct scope *scope)
{
    int64_t source = scope->side[DD_SOURCE].table->rows;
    int64_t target = scope->side[DD_TARGET].table->rows;
    int64_t larger = source > target ? source : target;
    return larger < 0 ? UNKNOWN_TABLE_ROWS : larger;
}

int64_t plan_expected_rows(const struct scope *scope)
{
    return scope->part.name ? scope->part.rows : plan_table_rows(scope);
}

/* Planning may look at the ends of an index, but not where that is billed as another scan. */
static bool is_cheap_to_measure(const struct scope *scope, const struct field *axis,
                                enum dd_side side)
{
    return scope_is_indexed(scope, axis, side) && !partitions_are_many(scope, side) &&
           !(scope->side[side].session->traits & DD_BILLS_SCANS);
}

struct measuring {
    const struct field *axis;
    enum dd_side side;
    struct span span;
};

static int take_ends(void *context, const struct dd_cell *cells, struct dd_error *err)
{
    (void)err;
    struct measuring *measuring = context;
    struct workspace workspace DD_CLEANUP(workspace_free) = {0};
    int64_t ends[2] = {0};
    for (size_t i = 0; i < DD_COUNT(ends); i++) {
        struct dd_cell cell = cells[i];
        canonical_cell(&measuring->axis->rule, measuring->side, &cell, &workspace);
        if (!axis_position(measuring->axis, &cell, &ends[i]))
            return 0;
    }
    measuring->span = (struct span){ends[0], ends[1]};
    return 0;
}

static char *end_of(const struct wording *wording, const struct field *axis, const char *function)
{
    const struct reading *reading = &axis->side[wording->side];
    dd_auto_free char *end = dd_format("%s(%s)", function, reading->raw);
    return dd_sql(wording->session->dialect, DD_SQL_CELL, reading->column, end);
}

/* It has no filter, which would make it a scan. */
static char *ends_query(const struct wording *wording, const struct field *axis, struct span span)
{
    const struct reading *reading = &axis->side[wording->side];
    const char *table = wording->scope->side[wording->side].table->sql;
    dd_auto_free char *least = end_of(wording, axis, "MIN");
    dd_auto_free char *greatest = end_of(wording, axis, "MAX");
    dd_auto_free char *within = axis_between(wording, axis, span.low, span.high);
    dd_auto_free char *edges =
        dd_sql(reading->dialect, DD_SQL_EDGES, NULL, table, reading->raw, within);
    return dd_format("SELECT %s, %s FROM %s WHERE %s", least, greatest, edges ? edges : table,
                     within);
}

/* Narrows `span` to the values that an index holds in it. They come as cells, on any engine. */
static int measure(const struct reader *reader, const struct field *axis, struct span *span,
                   struct dd_error *err)
{
    const struct scope *scope = reader->scope;
    const enum dd_side side = is_cheap_to_measure(scope, axis, DD_SOURCE) ? DD_SOURCE : DD_TARGET;
    struct dd_session *session = reader->connections->each[side].session;
    const struct wording wording = {.scope = scope, .side = side, .session = session};
    dd_auto_free char *sql = ends_query(&wording, axis, *span);
    const enum dd_type type = axis->rule.side[side].cell_type;
    struct measuring measuring = {.axis = axis, .side = side, .span = {1, 0}};
    const struct dd_query query = {
        .sql = sql,
        .width = 2,
        .types = (const enum dd_type[]){type, type},
        .handle_cells = take_ends,
        .context = &measuring,
        .repeatable = true,
    };
    const int failed = dd_session_run(session, &query, err);
    *span = measuring.span;
    return failed;
}

/* Higher for an axis whose buckets more sides can fetch through an index; 0 for a useless one. */
static int merit(const struct scope *scope, const struct field *axis)
{
    return 4 * is_cheap_to_measure(scope, axis, DD_SOURCE) +
           2 * is_cheap_to_measure(scope, axis, DD_TARGET);
}

static bool time_may_be_axis(const struct scope *scope)
{
    if (!scope->timestamp || !field_is_time_axis(scope->timestamp))
        return false;
    /* An update moves a row to a later bucket. It must then be pending, or it could slip away. */
    if (scope->pending_from == DD_NO_INSTANT || scope->pending_from > dd_now() || scope->audit)
        return false;
    /* Distinct counts add up only over buckets that never part equal keys. */
    return !scope_counts_distinct(scope, DD_SOURCE) && !scope_counts_distinct(scope, DD_TARGET) &&
           merit(scope, scope->timestamp) > 0;
}

/* A window is never cut by its key: asking for the key's range would open every partition. */
static const struct field *choose_axis(const struct scope *scope)
{
    if (scope_is_windowed(scope))
        return time_may_be_axis(scope) ? scope->timestamp : NULL;
    /* The ends of any other index would be those of the whole table. */
    const struct field *part = scope->part.axis;
    if (part)
        return (part->rule.whole || axis_is_time(part)) && merit(scope, part) ? part : NULL;
    const struct field *best = NULL;
    int best_merit = 0;
    for (size_t i = 0; i < scope->pairing->key_count; i++) {
        const struct field *key = &scope->fields[i];
        if (key->rule.whole && field_is_searchable(key, DD_SOURCE) &&
            field_is_searchable(key, DD_TARGET) && merit(scope, key) > best_merit) {
            best = key;
            best_merit = merit(scope, key);
        }
    }
    const bool wins_ties = scope->pairing->key_count > 1;
    if (time_may_be_axis(scope) && merit(scope, scope->timestamp) + wins_ties > best_merit)
        return scope->timestamp;
    return best;
}

/* Leaves room above for the rows that arrive while the scan runs. */
static struct layout ranges_with_headroom(const struct field *axis, struct span span,
                                          size_t buckets, int64_t ceiling)
{
    int64_t width = layout_width_for(span.low, span.high, buckets);
    int64_t headroom = layout_width_for(span.low, span.high, 16);
    int64_t high = span.high > ceiling - headroom ? ceiling : span.high + headroom;
    return layout_of_ranges(axis, span.low, high, width);
}

/* Only the window's own span is measured, so that no other partition is locked. */
static int plan_window(const struct reader *reader, size_t buckets, struct layout *layout,
                       struct dd_error *err)
{
    const struct scope *scope = reader->scope;
    const int64_t last = axis_limits(scope->timestamp).high;
    struct span span = {MAX(scope->start / DD_SECOND, 0),
                        MIN((scope->cutoff - 1) / DD_SECOND, last)};
    if (span.low <= span.high && measure(reader, scope->timestamp, &span, err))
        return -1;
    if (span.low <= span.high)
        *layout = ranges_with_headroom(scope->timestamp, span, buckets, last);
    return 0;
}

int plan_table(const struct reader *reader, int64_t rows, struct layout *layout,
               struct dd_error *err)
{
    const struct scope *scope = reader->scope;
    *layout = (struct layout){.kind = LAYOUT_NONE};
    if (rows <= SMALL_TABLE_ROWS)
        return 0;
    size_t buckets = layout_buckets_for(rows);
    if (scope_is_windowed(scope))
        buckets = MIN(buckets, WINDOW_BUCKETS);
    const struct field *axis = choose_axis(scope);
    if (axis && scope_is_windowed(scope))
        return plan_window(reader, buckets, layout, err);
    struct span widest = axis ? axis_limits(axis) : (struct span){0};
    widest.low = MAX(widest.low, scope->part.range.from);
    widest.high = MIN(widest.high, scope->part.range.to - 1);
    struct span span = widest;
    if (axis && measure(reader, axis, &span, err))
        return -1;
    /* A tenant's id, or the second in which a bulk load ran, tells too few rows apart. */
    if (!axis || span.low > span.high || (uint64_t)span.high - (uint64_t)span.low < buckets / 8) {
        *layout = layout_of_classes(buckets);
        return 0;
    }
    *layout = ranges_with_headroom(axis, span, buckets, widest.high);
    const int64_t joined_rows = joined_bucket_rows(reader, axis);
    if (partitions_are_many(scope, DD_SOURCE) || partitions_are_many(scope, DD_TARGET) ||
        !joined_rows || rows / joined_rows >= BUCKETS_LIMIT)
        return 0;
    struct layout coarser =
        ranges_with_headroom(axis, span, (size_t)(rows / joined_rows + 1), widest.high);
    coarser.joined = true;
    coarser.joined_rows = joined_rows;
    if (joined_suits(reader, &coarser))
        *layout = coarser;
    return 0;
}

int plan_bucket(const struct reader *reader, const struct layout *outer, size_t bucket,
                int64_t rows, struct layout *layout, struct dd_error *err)
{
    if (outer->kind == LAYOUT_NONE)
        return plan_table(reader, rows, layout, err);
    const size_t buckets = layout_buckets_for(rows);
    *layout = layout_of_classes(buckets);
    if (bucket == outer->count || !merit(reader->scope, outer->axis))
        return 0;
    struct span span = {layout_low(outer, bucket), layout_high(outer, bucket)};
    if (measure(reader, outer->axis, &span, err))
        return -1;
    if (span.low < span.high)
        *layout = layout_of_ranges(outer->axis, span.low, span.high,
                                   layout_width_for(span.low, span.high, buckets));
    return 0;
}
