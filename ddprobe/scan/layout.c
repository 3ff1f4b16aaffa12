#include "ddprobe/scan/layout.h"

#include <stdlib.h>

#include "ddprobe/scan/buckets.h"
#include "libcommon/connector/sql.h"
#include "libcommon/core/text.h"

enum {
    SMALL_TABLE_ROWS = 1000,
    UNKNOWN_TABLE_ROWS = 1000000,
    WINDOW_BUCKETS = 64
};

/* Times outside 1970 to 2200 go to the outside: there, not every engine counts seconds exactly. */
#define LAST_SECOND INT64_C(7258118399)

struct span {
    int64_t low, high; /* empty when low is greater */
};

int64_t layout_expected_rows(const struct comparison *comparison)
{
    int64_t source = comparison->side[DD_SOURCE].table->rows;
    int64_t target = comparison->side[DD_TARGET].table->rows;
    int64_t larger = source > target ? source : target;
    return larger < 0 ? UNKNOWN_TABLE_ROWS : larger;
}

static char *end_of(const struct field *axis, enum dd_side side, const char *function)
{
    const struct reading *reading = &axis->side[side];
    dd_auto_free char *end = dd_format("%s(%s)", function, reading->raw);
    return axis->rule.form == FORM_MOMENT
               ? dd_sql(reading->dialect, DD_SQL_EPOCH, reading->column, end)
               : field_wire_of(axis, side, end);
}

/* Narrows `span` to the values that an index holds in it. No filter, or it would be a scan. */
static int measure(struct comparison *comparison, const struct field *axis, struct span *span,
                   struct dd_error *err)
{
    enum dd_side side = comparison_is_indexed(comparison, axis, DD_SOURCE) ? DD_SOURCE : DD_TARGET;
    dd_auto_free char *least = end_of(axis, side, "MIN");
    dd_auto_free char *greatest = end_of(axis, side, "MAX");
    dd_auto_free char *within = buckets_between(comparison, axis, side, span->low, span->high);
    const char *table = comparison->side[side].table->sql;
    dd_auto_free char *edges =
        dd_sql(axis->side[side].dialect, DD_SQL_EDGES, NULL, table, axis->side[side].raw, within);
    dd_auto_free char *sql =
        dd_format("SELECT %s, %s FROM %s WHERE %s", least, greatest, edges ? edges : table, within);
    char *ends[2] = {0};
    int failed = dd_session_row(comparison->side[side].session, sql, ends, DD_COUNT(ends), err);
    if (!dd_text_integer(ends[0], &span->low) || !dd_text_integer(ends[1], &span->high))
        *span = (struct span){1, 0};
    free(ends[0]);
    free(ends[1]);
    return failed;
}

/* Higher for an axis whose buckets more sides can fetch through an index; 0 for a useless one. */
static int merit(const struct comparison *comparison, const struct field *axis)
{
    return 4 * comparison_is_indexed(comparison, axis, DD_SOURCE) +
           2 * comparison_is_indexed(comparison, axis, DD_TARGET);
}

static const struct field *choose_axis(const struct comparison *comparison)
{
    const struct field *best = NULL;
    int best_merit = 0;
    for (size_t i = 0; i < comparison->key_count; i++) {
        const struct field *key = &comparison->fields[i];
        if (key->rule.whole && field_is_searchable(key, DD_SOURCE) &&
            field_is_searchable(key, DD_TARGET) && merit(comparison, key) > best_merit) {
            best = key;
            best_merit = merit(comparison, key);
        }
    }
    /* Distinct counts add up only over buckets that never part equal keys. */
    if (!comparison->timestamp || !merit(comparison, comparison->timestamp) ||
        comparison_counts_distinct(comparison, DD_SOURCE) ||
        comparison_counts_distinct(comparison, DD_TARGET))
        return best;
    bool wins_ties = comparison_is_windowed(comparison) || comparison->key_count > 1;
    return merit(comparison, comparison->timestamp) + wins_ties > best_merit ? comparison->timestamp
                                                                             : best;
}

static int64_t clamp(int64_t value, int64_t least, int64_t most)
{
    return value < least ? least : value > most ? most : value;
}

/* Leaves room above for the rows that arrive while the scan runs. */
static struct grid ranges_with_headroom(const struct field *axis, struct span span, size_t buckets,
                                        int64_t ceiling)
{
    int64_t width = grid_width_for(span.low, span.high, buckets);
    int64_t headroom = grid_width_for(span.low, span.high, 16);
    int64_t high = span.high > ceiling - headroom ? ceiling : span.high + headroom;
    return grid_of_ranges(axis, span.low, high, width);
}

/* As fine as for the whole table, and finer if that would leave the window only a few buckets. */
static struct grid ranges_of_window(const struct comparison *comparison, const struct grid *table)
{
    int64_t low = clamp(comparison->job->window_start / DD_SECOND, table->low, table->high);
    int64_t high = clamp(comparison->cutoff / DD_SECOND, low, table->high);
    int64_t width = grid_width_for(low, high, WINDOW_BUCKETS);
    return grid_of_ranges(table->axis, low, high, width < table->width ? width : table->width);
}

int layout_table(struct comparison *comparison, int64_t rows, struct grid *grid,
                 struct dd_error *err)
{
    *grid = (struct grid){.kind = GRID_NONE};
    if (rows <= SMALL_TABLE_ROWS)
        return 0;
    const size_t buckets = grid_buckets_for(rows);
    const struct field *axis = choose_axis(comparison);
    const bool by_time = axis && axis->rule.form == FORM_MOMENT;
    const struct span widest =
        by_time ? (struct span){0, LAST_SECOND} : (struct span){-INT64_MAX, INT64_MAX};
    struct span span = widest;
    if (axis && measure(comparison, axis, &span, err))
        return -1;
    /* A tenant's id, or the second in which a bulk load ran, tells too few rows apart. */
    if (!axis || span.low > span.high || (uint64_t)span.high - (uint64_t)span.low < buckets / 8) {
        *grid = grid_of_classes(buckets);
        return 0;
    }
    *grid = ranges_with_headroom(axis, span, buckets, widest.high);
    if (by_time && comparison_is_windowed(comparison))
        *grid = ranges_of_window(comparison, grid);
    return 0;
}

int layout_slot(struct comparison *comparison, const struct grid *outer, size_t slot, int64_t rows,
                struct grid *grid, struct dd_error *err)
{
    if (outer->kind == GRID_NONE)
        return layout_table(comparison, rows, grid, err);
    const size_t buckets = grid_buckets_for(rows);
    *grid = grid_of_classes(buckets);
    if (slot == outer->count)
        return 0;
    struct span span = {grid_slot_low(outer, slot), grid_slot_high(outer, slot)};
    if (measure(comparison, outer->axis, &span, err))
        return -1;
    if (span.low < span.high)
        *grid = grid_of_ranges(outer->axis, span.low, span.high,
                               grid_width_for(span.low, span.high, buckets));
    return 0;
}
