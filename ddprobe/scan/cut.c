/*
 * Each chunk is a statement of its own. A row that moves from a chunk not yet read into one already
 * read would be seen by neither, and if the copy lacked that row, the two would agree. So a table
 * is cut along something that no update changes, which is its key, or else under one snapshot.
 * A window is cut along its timestamp, which only ever moves a row forwards, and a part along its
 * axis.
 *
 * In order of preference:
 *
 *  1. a key in whose order the rows are stored;
 *  2. the table's pages, under a snapshot;
 *  3. another index in whose order the rows are stored, under a snapshot;
 *  4. a key that is out of step with the rows, such as a random UUID;
 *  5. any other index, under a snapshot.
 *
 * Each range of the last two touches pages all over the table, so they are used only for a table
 * that is too large for one statement. But a snapshot keeps the server from cleaning up, so the
 * fourth comes first if the pass would take minutes.
 */
#include "ddprobe/scan/cut.h"

#include <math.h>
#include <sys/param.h>

#include "libcommon/connector/sql.h"
#include "libcommon/core/json.h"

enum {
    CELL_BYTES = 64, /* so many cost about as much to read and hash as one small value does */
    LONG_PASS_CELLS = 400000000,
    SAFE_PAGES = 4096, /* a window may prune most of the partitions that the estimate counts */
};

static const struct scope_side *side_of(const struct extent *extent)
{
    return &extent->scope->side[extent->side];
}

int64_t extent_rows_in(const struct extent *extent, int64_t cells)
{
    const struct dd_table *table = side_of(extent)->table;
    const int64_t by_bytes = table->rows > 0 ? table->bytes / table->rows / CELL_BYTES : 1;
    return cells / MAX(MAX((int64_t)extent->scope->pairing->compared_count + 1, by_bytes), 1) + 1;
}

int64_t cut_rows_per_page(const struct cut *cut, const struct extent *extent)
{
    return MAX(side_of(extent)->table->rows / cut->pages, 1);
}

int64_t cut_safe_size(const struct cut *cut, const struct extent *extent)
{
    const int64_t size = extent_rows_in(extent, SAFE_CHUNK_CELLS);
    return cut->pages && extent->in_window ? MAX(size, SAFE_PAGES * cut_rows_per_page(cut, extent))
                                           : size;
}

static const struct field *key_field(const struct extent *extent, const struct dd_column *column)
{
    const struct scope *scope = extent->scope;
    for (size_t i = 0; i < scope->pairing->key_count; i++)
        if (scope->fields[i].side[extent->side].column == column)
            return &scope->fields[i];
    return NULL;
}

/* A distinct count adds up only over chunks that never part equal keys. */
static bool keeps_counts(const struct extent *extent, const struct dd_column *column)
{
    const struct field *key = key_field(extent, column);
    return !scope_counts_distinct(extent->scope, extent->side) ||
           (key && key->rule.recipe[extent->side].plain);
}

/* A row whose key changes is a new row. Nothing changes in a file that writers are kept out of. */
static bool stays_put(const struct extent *extent, const struct dd_column *column)
{
    const struct scope_side *side = side_of(extent);
    return side->session->connector->exclusive ||
           dd_json_contains(dd_table_primary_key(side->table), column->name) ||
           (key_field(extent, column) && !extent->scope->pairing->key_is_row);
}

static struct cut along(const struct extent *extent, const struct dd_index *index, bool may_move)
{
    const struct scope_side *side = side_of(extent);
    struct cut cut = {.nulls_first = index->nulls_first};
    while (cut.column_count < CUT_COLUMNS_LIMIT) {
        const struct dd_column *column =
            dd_index_can_cut(side->table, index, cut.column_count, side->session);
        if (!column || !keeps_counts(extent, column) || !(may_move || stays_put(extent, column)))
            break;
        cut.columns[cut.column_count++] = column;
    }
    return cut;
}

static int merit(const struct extent *extent, const struct dd_index *index, const struct cut *cut)
{
    const struct field *axis = extent->layout ? extent->layout->axis : NULL;
    const bool is_layout_axis = axis && axis->side[extent->side].column == cut->columns[0];
    return cut->column_count ? 1 + index->unique + 2 * is_layout_axis : 0;
}

enum {
    IN_ORDER = 1,
    MAY_MOVE = 2,
};

/* The best cut along an index of this kind. A window may use only the primary key. */
static struct cut best_index(const struct extent *extent, unsigned kind)
{
    const struct dd_table *table = side_of(extent)->table;
    struct cut best = {0};
    int best_merit = 0;
    for (size_t i = 0; i < table->index_count; i++) {
        const struct dd_index *index = &table->indexes[i];
        if ((kind & IN_ORDER && !index->in_order) || (extent->in_window && !index->primary))
            continue;
        const struct cut cut = along(extent, index, kind & MAY_MOVE);
        if (merit(extent, index, &cut) > best_merit) {
            best = cut;
            best_merit = merit(extent, index, &cut);
        }
    }
    return best;
}

/* Whether some index, even one that cannot give borders, may find the window's rows. */
static bool window_has_index(const struct extent *extent, struct cut *cut)
{
    const struct scope_side *side = side_of(extent);
    const struct dd_column *column = extent->scope->timestamp->side[extent->side].column;
    const struct dd_index *usable = dd_table_index(side->table, column->name);
    if (usable && keeps_counts(extent, column) &&
        !(side->session->traits & (DD_CANNOT_HASH | DD_PLAIN_SQL)))
        *cut = (struct cut){
            .columns = {column}, .column_count = 1, .nulls_first = usable->nulls_first};
    for (size_t i = 0; i < side->table->index_count; i++)
        if (dd_index_leads_with(&side->table->indexes[i], column->name))
            return true;
    return false;
}

/* An engine with no advice on indexes reads a table quickest in one piece. */
static bool is_large(const struct extent *extent)
{
    return (extent->is_slow || extent->rows > extent_rows_in(extent, SAFE_CHUNK_CELLS)) &&
           dd_sql_has(side_of(extent)->session->dialect, DD_SQL_CREATE_INDEX, NULL);
}

static bool may_have_pages(const struct extent *extent)
{
    const struct scope_side *side = side_of(extent);
    return side->table->rows > 0 && !scope_counts_distinct(extent->scope, extent->side) &&
           dd_sql_has(side->session->dialect, DD_SQL_PAGE_RANGE, NULL);
}

/* Improves on `cut`, which is the fourth choice or none, if a snapshot allows it. */
static int try_snapshot(struct cut *cut, const struct extent *extent, struct snapshot *snapshot,
                        struct dd_error *err)
{
    struct cut moving =
        extent->in_window ? (struct cut){0} : best_index(extent, IN_ORDER | MAY_MOVE);
    if (!moving.column_count && !cut->column_count && is_large(extent))
        moving = best_index(extent, MAY_MOVE);
    if (!moving.column_count && !may_have_pages(extent))
        return 0;
    if (snapshot_take(snapshot, err))
        return -1;
    if (!snapshot->held || (snapshot->fragile && cut->column_count))
        return snapshot_release(snapshot, err);
    if (may_have_pages(extent) && snapshot_count_pages(snapshot, err))
        return -1;
    if (!snapshot->pages && !moving.column_count)
        return snapshot_release(snapshot, err);
    *cut = snapshot->pages ? (struct cut){.pages = snapshot->pages, .end_page = snapshot->pages}
                           : moving;
    return snapshot_share(snapshot, err);
}

struct cut cut_along(const struct scope *scope, const struct field *field, enum dd_side side)
{
    const struct dd_index *index =
        dd_table_index(scope->side[side].table, field->side[side].column->name);
    return index ? along(&(struct extent){.scope = scope, .side = side}, index, false)
                 : (struct cut){0};
}

struct cut cut_for_part(const struct scope *scope, enum dd_side side)
{
    return scope_is_indexed(scope, scope->part.axis, side)
               ? cut_along(scope, scope->part.axis, side)
               : best_index(&(struct extent){.scope = scope, .side = side}, 0);
}

static struct cut along_buckets(const struct extent *extent)
{
    const struct dd_column *axis = extent->layout->axis->side[extent->side].column;
    if (side_of(extent)->session->traits & DD_SKIPS_RANGES)
        return (struct cut){.columns = {axis}, .column_count = 1, .stepped = true};
    return cut_along(extent->scope, extent->layout->axis, extent->side);
}

static int choose(struct cut *cut, const struct extent *extent, struct snapshot *snapshot,
                  struct dd_error *err)
{
    *cut = (struct cut){0};
    if ((extent->rows <= extent_rows_in(extent, FIRST_CHUNK_CELLS) && !extent->is_slow) ||
        side_of(extent)->session->traits & DD_BILLS_SCANS)
        return 0;
    if (extent->layout && extent->layout->joined) {
        *cut = along_buckets(extent);
        if (cut->column_count)
            return 0;
    }
    if (extent->in_part) {
        *cut = cut_for_part(extent->scope, extent->side);
        return 0;
    }
    if (extent->in_window && window_has_index(extent, cut))
        return 0;
    if (!extent->in_window)
        *cut = best_index(extent, IN_ORDER);
    if (cut->column_count || extent->narrowed)
        return 0;
    if (is_large(extent))
        *cut = best_index(extent, 0);
    if (cut->column_count && extent->rows > extent_rows_in(extent, LONG_PASS_CELLS))
        return 0;
    return try_snapshot(cut, extent, snapshot, err);
}

/* A table whose pages cannot be cut has none to read. */
static int choose_pages(struct cut *cut, const struct extent *extent, struct snapshot *snapshot,
                        struct dd_error *err)
{
    if (snapshot_count_pages(snapshot, err))
        return -1;
    const double pages = (double)snapshot->pages;
    *cut = (struct cut){.pages = snapshot->pages,
                        .first_page = (int64_t)floor(extent->pages->from * pages),
                        .end_page = (int64_t)ceil(extent->pages->to * pages)};
    cut->sliced = extent->partitions.end && cut->first_page < cut->end_page;
    return 0;
}

int cut_choose(struct cut *cut, const struct extent *extent, struct snapshot *snapshot,
               struct dd_error *err)
{
    if (extent->pages)
        return choose_pages(cut, extent, snapshot, err);
    if (choose(cut, extent, snapshot, err))
        return -1;
    const struct scope *scope = extent->scope;
    const struct dd_column *column = side_of(extent)->partitioned_by.side[extent->side].column;
    if (!extent->partitions.end || !keeps_counts(extent, column))
        return 0;
    cut->sliced = snapshot->held || stays_put(extent, column) ||
                  (extent->in_window && partitions_go_by(scope, scope->timestamp, extent->side));
    if (!cut->sliced && (snapshot_take(snapshot, err) || snapshot_share(snapshot, err)))
        return -1;
    cut->sliced |= snapshot->held;
    return 0;
}
