/*
 * Parts are compared at different times, perhaps on different hosts, and in any order. That is
 * sound only along a column of the key. A row whose key changes is a new row, so none moves from a
 * part that is unread into one that has passed. Equal keys are never parted either, so each part
 * can judge the key checks by itself. A timestamp outside the key promises neither.
 *
 * A part's end is found by hops along an index. Each hop steps over two short runs of entries, and
 * then jumps ahead as if the denser run went on. So most of the index is never read, and neither a
 * gap in the values nor an outlier makes a part too large. A bad guess only costs time. A table
 * with very many partitions is not walked: its parts end where partitions do.
 */
#include "ddprobe/scan/part.h"

#include <inttypes.h>
#include <math.h>
#include <sys/param.h>
#include <xxhash.h>

#include "ddprobe/columns/canonical.h"
#include "ddprobe/scan/axis.h"
#include "ddprobe/scan/partitions.h"
#include "libcommon/connector/sql.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"

enum {
    PART_SECONDS = 60,
    FIRST_PART_CELLS = 200000000, /* rows times columns */
    SMALLEST_PART = 10000,        /* in rows, unless the user asks for less */
    GROWTH_LIMIT = 4,
    HOPS = 8,
    RUNS_IN_HOP = 16,
    LONGEST_RUN = 1000000,
};

static bool can_walk(const struct scope *scope, const struct field *axis, enum dd_side side)
{
    const struct scope_side *own = &scope->side[side];
    const struct dd_index *index = dd_table_index(own->table, axis->side[side].column->name);
    return !own->partition_count && index && dd_index_can_cut(own->table, index, 0, own->session);
}

static bool reads_ranges_cheaply(const struct scope *scope, const struct field *field,
                                 enum dd_side side)
{
    return (scope_is_indexed(scope, field, side) || partitions_go_by(scope, field, side)) &&
           !(scope->side[side].session->traits & DD_BILLS_SCANS);
}

static const struct field *find_axis(const struct scope *scope)
{
    const struct pairing *pairing = scope->pairing;
    /* A key of all the columns changes with every update. */
    if (pairing->key_is_row || (!pairing->key_is_unique[DD_SOURCE] &&
                                pairing->key_count >= scope->side[DD_SOURCE].table->column_count))
        return NULL;
    const struct field *walked = NULL;
    for (const struct field *key = scope->fields; key < scope->fields + pairing->key_count; key++) {
        if (!axis_is_possible(key) || !reads_ranges_cheaply(scope, key, DD_SOURCE) ||
            !reads_ranges_cheaply(scope, key, DD_TARGET))
            continue;
        if (partitions_go_by(scope, key, DD_SOURCE) || partitions_go_by(scope, key, DD_TARGET))
            return key;
        if (!walked && (can_walk(scope, key, DD_SOURCE) || can_walk(scope, key, DD_TARGET)))
            walked = key;
    }
    return walked;
}

/* Parts that did not compare the same columns, in the same databases, do not add up to a proof. */
static char *name_axis(const struct scope *scope, const struct field *axis)
{
    dd_auto_buf columns = {0};
    dd_buf_addf(&columns, "%zu", scope->pairing->key_count);
    for (enum dd_side side = 0; side < DD_SIDES; side++)
        if (scope->side[side].table->origin)
            dd_buf_addf(&columns, "\n%s", scope->side[side].table->origin);
    for (size_t i = 0; i < scope->pairing->compared_count; i++) {
        for (enum dd_side side = 0; side < DD_SIDES; side++) {
            const struct dd_column *column = scope->fields[i].side[side].column;
            dd_buf_addf(&columns, "\n%s\n%s", column->name, column->declared);
        }
    }
    return dd_format("%s/%016" PRIx64, axis->name,
                     (uint64_t)XXH3_64bits(columns.data, columns.length));
}

struct walk {
    struct wording wording;
    struct dd_session *session;
    const struct field *axis;
    int64_t end; /* the last position that may be in the part */
    int64_t at;
    bool found;
};

static int take_position(void *context, const struct dd_cell *cells, struct dd_error *err)
{
    (void)err;
    struct walk *walk = context;
    struct workspace workspace DD_CLEANUP(workspace_free) = {0};
    struct dd_cell cell = *cells;
    canonical_cell(&walk->axis->rule, walk->wording.side, &cell, &workspace);
    walk->found = axis_position(walk->axis, &cell, &walk->at);
    return 0;
}

/* Moves to the entry that lies so many further on, or with `backwards` to the last of all. */
static int step(struct walk *walk, int64_t entries, bool backwards, struct dd_error *err)
{
    const enum dd_side side = walk->wording.side;
    dd_auto_free char *beyond =
        axis_walk(&walk->wording, walk->axis, (struct span){walk->at, walk->end}, backwards);
    dd_auto_free char *sql = dd_format("SELECT %s FROM (%s LIMIT 1 OFFSET %" PRId64 ") AS bound",
                                       walk->axis->side[side].cell, beyond, entries);
    const struct dd_query query = {
        .sql = sql,
        .width = 1,
        .types = &walk->axis->rule.side[side].cell_type,
        .handle_cells = take_position,
        .context = walk,
        .repeatable = true,
    };
    walk->found = false;
    return dd_session_run(walk->session, &query, err);
}

/* How far apart two positions are, or as near to that as an integer can say. */
static int64_t distance(int64_t from, int64_t to)
{
    return to < from ? 0 : (int64_t)MIN((uint64_t)to - (uint64_t)from, (uint64_t)INT64_MAX);
}

/* Steps over two runs of entries, and jumps. Sets `jumped`, unless it finds no more entries. */
static int hop(struct walk *walk, int64_t run, int64_t *jumped, struct dd_error *err)
{
    int64_t shortest = INT64_MAX;
    for (int runs = 0; runs < 2 && walk->found; runs++) {
        const int64_t start = walk->at;
        if (step(walk, run, false, err))
            return -1;
        shortest = MIN(shortest, distance(start, walk->at));
    }
    if (!walk->found)
        return 0;
    *jumped = MIN(shortest, INT64_MAX / RUNS_IN_HOP) * (RUNS_IN_HOP - 2);
    walk->found = *jumped < distance(walk->at, walk->end);
    /* One value may have more rows than a run, and the walk must get past it. */
    walk->at += walk->found ? MAX(*jumped, 1) : 0;
    return 0;
}

/* Ends the part after about so many rows, unless it ends sooner anyway. */
static int find_end(struct scope_part *part, struct walk *walk, int64_t size, struct dd_error *err)
{
    const int64_t run = MIN(MAX(size / (HOPS * RUNS_IN_HOP), 1), LONGEST_RUN);
    const int64_t hops = MIN(MAX(size / (run * RUNS_IN_HOP), 1), HOPS);
    const int64_t start = walk->at;
    int64_t jumped = 0;
    for (int64_t done = 0; done < hops && walk->found; done++) {
        if (hop(walk, run, &jumped, err))
            return -1;
        part->rows += run * RUNS_IN_HOP;
    }
    if (!walk->found)
        return 0;
    const int64_t end = axis_round(walk->axis, walk->at, jumped);
    if (end <= part->range.from || step(walk, 0, true, err))
        return end <= part->range.from ? dd_fail(err, "the index is out of order") : -1;
    if (!walk->found || walk->at < end)
        return 0;

    /* The rest is cut as if it were as dense as this part, so that other hosts can share it. */
    const int64_t width = distance(start, end);
    part->range.to = end;
    for (int64_t cut = end; part->ahead_count < CUTS_AHEAD && width < distance(cut, walk->at);) {
        cut = axis_round(walk->axis, cut + width - 1, jumped);
        if (cut <= walk->at)
            part->ahead[part->ahead_count++] = cut;
    }
    return 0;
}

/* The pages are shared out as the axis is, from its least value to its greatest. */
static void share_pages(struct scope_part *part, double least, double greatest)
{
    const double width = fmax(greatest - least, 1);
    part->pages.from = fmin(fmax(((double)part->range.from - least) / width, 0), 1);
    part->pages.to = fmin(fmax(((double)part->range.to - least) / width, 0), 1);
}

static int find_pages(struct scope_part *part, struct walk walk, struct dd_error *err)
{
    const struct span limits = axis_limits(part->axis);
    double ends[2] = {0};
    for (size_t end = 0; end < DD_COUNT(ends); end++) {
        walk.at = limits.low;
        walk.end = limits.high;
        if (step(&walk, 0, end, err))
            return -1;
        ends[end] = (double)walk.at;
    }
    share_pages(part, ends[0], ends[1]);
    return 0;
}

static int end_by_index(const struct scope *scope, struct scope_part *part,
                        struct dd_session *const sessions[DD_SIDES], struct dd_error *err)
{
    const struct field *axis = part->axis;
    const bool is_source_thin =
        scope->side[DD_SOURCE].table->rows < scope->side[DD_TARGET].table->rows / 2;
    const bool walks_target =
        !can_walk(scope, axis, DD_SOURCE) || (can_walk(scope, axis, DD_TARGET) && is_source_thin);
    const enum dd_side side = walks_target ? DD_TARGET : DD_SOURCE;
    struct walk walk = {
        .wording = {.scope = scope, .side = side, .session = sessions[side]},
        .session = sessions[side],
        .axis = axis,
        .at = MAX(part->range.from, axis_limits(axis).low),
        .end = MIN(part->range.to - 1, axis_limits(axis).high),
    };
    if (walk.at <= walk.end &&
        (step(&walk, 0, false, err) || find_end(part, &walk, part->size, err)))
        return -1;
    return dd_part_is_whole(&part->range) ? 0 : find_pages(part, walk, err);
}

/* Every partition is taken to hold as many rows, and the pace makes up for that. */
static void end_by_partitions(const struct scope_side *side, struct scope_part *part)
{
    const int64_t rows_in_table = MAX(side->table->rows / side->table->partitions, 1);
    const int64_t to = part->range.to;
    int64_t rows = 0;
    for (size_t i = 1; i < side->partition_count && part->ahead_count < CUTS_AHEAD; i++) {
        const int64_t bound = side->partitions[i].from;
        if (bound <= part->range.from || bound >= to)
            continue;
        rows += side->partitions[i - 1].tables * rows_in_table;
        if (part->range.to == to)
            part->rows = rows;
        if (rows < part->size)
            continue;
        if (part->range.to == to)
            part->range.to = bound;
        else
            part->ahead[part->ahead_count++] = bound;
        rows = 0;
    }
    part->rows = MAX(part->rows, rows_in_table);
    share_pages(part, (double)side->partitions->from,
                (double)side->partitions[side->partition_count - 1].from);
}

static int64_t size_for(const struct scope *scope, const struct dd_part *asked)
{
    if (asked->rows)
        return asked->rows;
    if (scope->definition->part_rows)
        return scope->definition->part_rows;
    return FIRST_PART_CELLS / (int64_t)(scope->pairing->compared_count + 1);
}

int part_choose(struct scope *scope, const struct dd_part *asked,
                struct dd_session *const sessions[DD_SIDES], struct dd_error *err)
{
    /* The other checks can pass for a whole table and yet fail in a part of it. */
    const bool *checks = scope->definition->checks;
    const struct field *axis = find_axis(scope);
    if (!axis || !(checks[DD_CHECK_ROW_COUNT] || checks[DD_CHECK_CHECKSUM]))
        return 0;
    dd_auto_free char *name = name_axis(scope, axis);
    struct scope_part part = {
        .axis = axis, .range = DD_WHOLE_TABLE, .size = size_for(scope, asked)};
    if (dd_text_is(asked->axis, name))
        part.range = *asked;
    const struct span limits = axis_limits(axis);
    const struct dd_part *range = &part.range;
    if ((range->from != DD_OPEN_START && (range->from < limits.low || range->from > limits.high)) ||
        (range->to != DD_OPEN_END && (range->to < limits.low || range->to > limits.high)))
        return dd_fail(err, "the part lies outside its axis");
    const int64_t most =
        MAX(scope->side[DD_SOURCE].table->rows, scope->side[DD_TARGET].table->rows);
    if (dd_part_is_whole(range) && !scope->definition->part_rows && most / 2 < part.size)
        return 0;

    if (partitions_go_by(scope, axis, DD_SOURCE))
        end_by_partitions(&scope->side[DD_SOURCE], &part);
    else if (partitions_go_by(scope, axis, DD_TARGET))
        end_by_partitions(&scope->side[DD_TARGET], &part);
    else if (end_by_index(scope, &part, sessions, err))
        return -1;
    if (dd_part_is_whole(range))
        return 0;

    part.name = dd_strdup(name);
    part.range.axis = part.name;
    scope->part = part;
    for (enum dd_side each = 0; each < DD_SIDES; each++) {
        const struct wording wording = {.scope = scope, .side = each, .session = sessions[each]};
        scope->side[each].part = axis_range(&wording, axis, range->from, range->to);
    }
    return 0;
}

/* A part that was cut short by the end of its range is mostly overhead, and sets no pace. */
static int64_t next_size(const struct scope *scope, double seconds)
{
    const struct scope_part *part = &scope->part;
    if (scope->definition->part_rows)
        return scope->definition->part_rows;
    if (seconds <= 0 || (part->rows < part->size / 2 && seconds < PART_SECONDS))
        return MIN(part->size, HOPS * RUNS_IN_HOP * LONGEST_RUN);
    const double growth = fmin(PART_SECONDS / seconds, GROWTH_LIMIT);
    return (int64_t)fmax((double)part->rows * growth, SMALLEST_PART);
}

json_t *part_json(const struct scope *scope, double seconds)
{
    struct dd_part range = scope->part.range;
    range.rows = next_size(scope, seconds);
    json_t *object = dd_part_json(&range);
    json_auto_t *ahead = json_array();
    for (size_t i = 0; i < scope->part.ahead_count; i++)
        dd_json_append(ahead, dd_part_bound_json(scope->part.ahead[i]));
    if (json_array_size(ahead))
        dd_json_set(object, "ahead", json_incref(ahead));
    return object;
}
