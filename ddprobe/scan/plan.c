#include "ddprobe/scan/plan.h"

#include <math.h>
#include <sys/param.h>

#include "ddprobe/scan/measure.h"
#include "ddprobe/scan/server/joined.h"

enum {
    UNKNOWN_TABLE_ROWS = 1000000,
    WINDOW_BUCKETS = 1024, /* its size is unknown, and a bucket that proves large is split */
    CROWDED_ROWS = 4096,   /* at one position are too many for a joined bucket */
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

/* Thousands of rows may share a tenant's id, or the second in which a bulk load ran. */
static bool is_crowded(const struct density *density)
{
    return density->rows >= density->positions * CROWDED_ROWS;
}

/* Higher for an axis whose buckets more sides can fetch through an index; 0 for a useless one. */
static int merit(const struct scope *scope, const struct field *axis)
{
    return 4 * measure_is_cheap(scope, axis, DD_SOURCE) +
           2 * measure_is_cheap(scope, axis, DD_TARGET);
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
static const struct field *choose_axis(const struct reader *reader)
{
    const struct scope *scope = reader->scope;
    if (scope_is_windowed(scope))
        return time_may_be_axis(scope) ? scope->timestamp : NULL;
    /* The ends of any other index would be those of the whole table. */
    const struct field *part = scope->part.axis;
    /* To find each row's range of a UUID costs more than to find its class, unless it is joined. */
    if (axis_is_uuid(scope->fields) && (!part || part == scope->fields) &&
        joined_bucket_rows(reader, scope->fields))
        return scope->fields;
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

/* Replaces the layout with so many joined buckets, if those suit. */
static void join_if_possible(const struct reader *reader, struct layout *layout, struct span span,
                             double buckets, int64_t ceiling)
{
    if (buckets >= BUCKETS_LIMIT || partitions_are_many(reader->scope, DD_SOURCE) ||
        partitions_are_many(reader->scope, DD_TARGET))
        return;
    struct layout coarser = ranges_with_headroom(layout->axis, span, (size_t)buckets + 1, ceiling);
    coarser.joined = true;
    coarser.joined_rows = joined_bucket_rows(reader, layout->axis);
    coarser.joined_limit = joined_statement_buckets(reader->scope);
    if (joined_suits(reader, &coarser))
        *layout = coarser;
}

/*
 * Only the window's own span is measured, so that no other partition is locked. To be joined it
 * must be large, and is taken to go on as densely as it starts.
 */
static int plan_window(const struct reader *reader, int64_t table_rows, struct layout *layout,
                       struct dd_error *err)
{
    const struct scope *scope = reader->scope;
    const struct field *axis = scope->timestamp;
    const int64_t last = axis_limits(axis).high;
    struct span span = {MAX(scope->start / DD_SECOND, 0),
                        MIN((scope->cutoff - 1) / DD_SECOND, last)};
    if (span.low > span.high)
        return 0;
    const int64_t joined_rows = table_rows < DENSITY_ROWS ? 0 : joined_bucket_rows(reader, axis);
    struct density first = {0};
    if (joined_rows && measure_density(reader, axis, span, &first, err))
        return -1;
    const bool is_small = joined_rows && first.rows < DENSITY_ROWS;
    if (is_small)
        span = first.span;
    else if (measure_ends(reader, axis, &span, err))
        return -1;
    if (span.low > span.high)
        return 0;
    const size_t buckets = MIN(layout_buckets_for(table_rows), WINDOW_BUCKETS);
    *layout = ranges_with_headroom(axis, span, buckets, last);
    if (!joined_rows || is_small || is_crowded(&first))
        return 0;
    const double share =
        (double)(first.span.high - first.span.low + 1) / (double)(span.high - span.low + 1);
    const double rows = fmin(DENSITY_ROWS / share, 2 * (double)table_rows);
    /* A few late rows can stretch the span so far that the first buckets would hold all the rest.
     */
    if (DENSITY_ROWS / share / rows * (double)joined_rows < CROWDED_ROWS)
        join_if_possible(reader, layout, span, rows / (double)joined_rows, last);
    return 0;
}

int plan_table(const struct reader *reader, int64_t rows, struct layout *layout,
               struct dd_error *err)
{
    const struct scope *scope = reader->scope;
    *layout = (struct layout){.kind = LAYOUT_NONE};
    if (rows <= SMALL_TABLE_ROWS)
        return 0;
    const struct field *axis = choose_axis(reader);
    if (scope_is_windowed(scope)) {
        if (axis)
            return plan_window(reader, rows, layout, err);
        *layout = layout_of_classes(MIN(layout_buckets_for(rows), WINDOW_BUCKETS));
        return 0;
    }
    const size_t buckets = layout_buckets_for(rows);
    struct span widest = axis ? axis_limits(axis) : (struct span){0};
    widest.low = MAX(widest.low, scope->part.range.from);
    widest.high = MIN(widest.high, scope->part.range.to - 1);
    struct span span = widest;
    if (axis && measure_ends(reader, axis, &span, err))
        return -1;
    /* A tenant's id, or the second in which a bulk load ran, tells too few rows apart. */
    if (!axis || span.low > span.high || (uint64_t)span.high - (uint64_t)span.low < buckets / 8) {
        *layout = layout_of_classes(buckets);
        return 0;
    }
    *layout = ranges_with_headroom(axis, span, buckets, widest.high);
    const int64_t joined_rows = joined_bucket_rows(reader, axis);
    const bool may_be_crowded = joined_rows && scope->pairing->key_count > 1 &&
                                rows > DENSITY_ROWS && measure_is_cheap(scope, axis, DD_SOURCE);
    struct density first = {0};
    if (may_be_crowded && measure_density(reader, axis, span, &first, err))
        return -1;
    if (joined_rows && !(may_be_crowded && is_crowded(&first)))
        join_if_possible(reader, layout, span, (double)rows / (double)joined_rows, widest.high);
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
    if (measure_ends(reader, outer->axis, &span, err))
        return -1;
    if (span.low < span.high)
        *layout = layout_of_ranges(outer->axis, span.low, span.high,
                                   layout_width_for(span.low, span.high, buckets));
    return 0;
}
