/*
 * A damaged index hides rows from every statement that reads through it, in two ways:
 *
 *  - The scan misses them. So the table's pages are counted too, which is cheap. If that gives
 *    another number, as it will on a busy table, their rows are looked up in the index.
 *  - The scan sees them, as a server may read the pages for any chunk, but the search does not and
 *    takes them for deleted. So the rows of each bucket that has more than the other side's are
 *    looked up in the search's index.
 *
 * One statement sees both the pages and the index, so no change can confuse a look-up.
 *
 * A part's rows may lie on any page, so no count would agree with its scan. Each part looks up the
 * rows on its own share of the pages instead, whichever part they belong to.
 */
#include "ddprobe/scan/heap.h"

#include <inttypes.h>
#include <stdlib.h>

#include "ddprobe/scan/pass.h"
#include "ddprobe/scan/plan.h"
#include "libcommon/connector/sql.h"
#include "libcommon/core/json.h"

/* So many neighbouring integers are looked up as one range, which costs a quarter as much. */
#define NEIGHBOURS "64"

/* One pass over the pages of either side, or of both. */
struct counting {
    const struct scope *scope;
    bool sides[DD_SIDES];
    struct cut index[DD_SIDES]; /* if it has columns, only the rows that it lacks are counted */
    char *among[DD_SIDES];      /* a condition for the rows; may be NULL */
    int64_t rows[DD_SIDES];
    int64_t answers[DD_SIDES][CONNECTIONS_LIMIT];
};

static void counting_free(struct counting *counting)
{
    free(counting->among[DD_SOURCE]);
    free(counting->among[DD_TARGET]);
}

/*
 * Groups the rows by the index's columns, and asks the index for as many in each group. OFFSET 0
 * keeps the planner from grouping through the index, and ORDER BY from counting without it.
 */
static char *lacking_query(const struct wording *wording, struct selection selection,
                           const struct cut *index)
{
    dd_auto_buf columns = {0};
    dd_auto_buf leading = {0};
    dd_auto_buf among = {0};
    dd_auto_buf same = {0};
    dd_buf_add(&among, selection.also ? selection.also : "1 = 1");
    for (size_t i = 0; i + 1 < index->column_count; i++) {
        dd_auto_free char *name = dd_sql_name(wording->session, index->columns[i]->name);
        dd_buf_addf(&columns, "%s AS dd_%zu, ", name, i);
        dd_buf_addf(&leading, "dd_%zu, ", i);
        dd_buf_addf(&among, " AND %s IS NOT NULL", name);
        dd_buf_addf(&same, " AND %s = dd_group.dd_%zu", name, i);
    }
    const struct dd_column *last = index->columns[index->column_count - 1];
    const bool is_integer = last->type == DD_TYPE_INTEGER;
    dd_auto_free char *name = dd_sql_name(wording->session, last->name);
    dd_buf_addf(&among, " AND %s IS NOT NULL", name);

    dd_auto_buf rows = {0};
    dd_buf_addf(&rows, "SELECT %s%s AS dd_last", dd_buf_text(&columns), name);
    selection.also = among.data;
    selection_add_from(&rows, wording, &selection);
    dd_auto_free char *groups = dd_format(
        "SELECT %s%s, COUNT(*) AS dd_rows FROM (%s OFFSET 0) AS dd_pages GROUP BY %s%s",
        dd_buf_text(&leading),
        is_integer ? "MIN(dd_last) AS dd_low, MAX(dd_last) AS dd_high"
                   : "dd_last AS dd_low, dd_last AS dd_high",
        rows.data, dd_buf_text(&leading), is_integer ? "dd_last / " NEIGHBOURS : "dd_last");

    dd_auto_buf indexed = {0};
    dd_buf_addf(&among, "%s AND %s BETWEEN dd_group.dd_low AND dd_group.dd_high",
                dd_buf_text(&same), name);
    selection.also = among.data;
    selection_add_from(&indexed, wording, &selection);
    return dd_format("SELECT COALESCE(SUM(dd_rows - (SELECT COUNT(*) FROM (SELECT 1%s"
                     " ORDER BY %s%s) AS dd_indexed)), 0) FROM (%s) AS dd_group",
                     indexed.data, name,
                     index->nulls_first && index->column_count == 1 ? " NULLS FIRST" : "", groups);
}

static void send_count(void *context, struct connection *connection, const struct chunk *chunk)
{
    struct counting *counting = context;
    const enum dd_side side = connection->side;
    const struct wording wording = {
        .scope = counting->scope, .side = side, .session = connection->session};
    const struct selection selection = {
        .in_window = !counting->scope->part.name, .chunk = chunk, .also = counting->among[side]};
    int64_t *answer = &counting->answers[side][connection->number];
    if (!counting->index[side].column_count) {
        selection_send_count(&wording, &selection, connection->session, answer);
        return;
    }
    dd_auto_free char *sql = lacking_query(&wording, selection, &counting->index[side]);
    selection_send_number(sql, connection->session, answer);
}

static int add_count(void *context, struct connection *connection, const struct chunk *chunk,
                     struct chunk_outcome outcome, struct dd_error *err)
{
    (void)chunk;
    (void)outcome;
    struct counting *counting = context;
    const int64_t rows = counting->answers[connection->side][connection->number];
    counting->rows[connection->side] += rows;
    return rows < 0 ? dd_fail(err, "%s: a count had no answer", connection->session->label) : 0;
}

static void forget_count(void *context, enum dd_side side)
{
    struct counting *counting = context;
    counting->rows[side] = 0;
}

static int count(const struct reader *reader, struct counting *counting, struct dd_error *err)
{
    const struct scope *scope = counting->scope = reader->scope;
    const struct pass pass = {
        .sides = {counting->sides[DD_SOURCE], counting->sides[DD_TARGET]},
        .pages = scope->part.name ? &scope->part.pages : &(struct share){0, 1},
        .send = send_count,
        .finish = add_count,
        .forget = forget_count,
        .context = counting,
    };
    if (pass_run(reader, &pass, err))
        return -1;
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        if (!counting->index[side].column_count || !counting->rows[side])
            continue;
        dd_hint(err, "the index is damaged: rebuild it");
        return dd_fail(err, "%s: the index of %s on %s lacks %" PRId64 " of its rows",
                       scope->side[side].session->label, scope->side[side].table->sql,
                       counting->index[side].columns[0]->name, counting->rows[side]);
    }
    return 0;
}

/* A look-up is quick only through columns that tell rows apart. */
static bool can_check(const struct scope *scope, const struct cut *index, enum dd_side side)
{
    const struct scope_side *own = &scope->side[side];
    if (!index->column_count || !dd_sql_has(own->session->dialect, DD_SQL_PAGE_RANGE, NULL))
        return false;
    json_auto_t *names = json_array();
    for (size_t i = 0; i < index->column_count; i++)
        dd_json_append(names, dd_json_string(index->columns[i]->name));
    bool has_key = scope->pairing->key_count && !scope->pairing->key_is_row;
    for (size_t i = 0; i < scope->pairing->key_count; i++)
        has_key &= dd_json_contains(names, scope->fields[i].side[side].column->name);
    return has_key || dd_table_is_unique_on(own->table, names);
}

static int check_part(const struct reader *reader, struct dd_error *err)
{
    const struct scope *scope = reader->scope;
    struct counting lacking = {0};
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        lacking.index[side] = cut_for_part(scope, side);
        lacking.sides[side] = can_check(scope, &lacking.index[side], side);
    }
    return count(reader, &lacking, err);
}

/* Sets `proven` to the first column of each index in which it has looked up every row. */
static int check_scan(const struct reader *reader, const struct scan *scan,
                      const struct dd_column *proven[DD_SIDES], struct dd_error *err)
{
    struct counting all = {0};
    for (enum dd_side side = 0; side < DD_SIDES; side++)
        all.sides[side] = can_check(reader->scope, &scan->cuts[side], side);
    if (count(reader, &all, err))
        return -1;
    struct counting lacking = {.index = {scan->cuts[DD_SOURCE], scan->cuts[DD_TARGET]}};
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        lacking.sides[side] = all.sides[side] && all.rows[side] != scan->totals[side].all.rows;
        proven[side] = lacking.sides[side] ? scan->cuts[side].columns[0] : NULL;
    }
    return count(reader, &lacking, err);
}

/* The condition for the buckets in which the side has more rows than the other; NULL if none. */
static char *surplus_of(const struct scope *scope, const struct scan *scan, enum dd_side side)
{
    const struct layout *layout = &scan->layout;
    dd_auto_free size_t *buckets = dd_alloc(layout->count + 1, sizeof *buckets);
    struct bucket_set set = {.layout = layout, .buckets = buckets};
    for (size_t bucket = 0; bucket <= layout->count; bucket++)
        if (scan->totals[DD_SIDES - 1 - side].buckets[bucket].rows < scan_rows_at(scan, bucket))
            buckets[set.count++] = bucket;
    const struct wording wording = {
        .scope = scope, .side = side, .session = scope->side[side].session};
    return set.count ? selection_by_labels(&wording, &set) : NULL;
}

/* A scan without buckets is followed by one that has some, if there are enough rows. */
static const struct field *axis_of_search(const struct scope *scope, const struct scan *scan)
{
    if (scan->layout.kind != LAYOUT_NONE)
        return scan->layout.axis;
    const bool is_by_integer = scope->pairing->key_count && scope->fields->rule.whole;
    return is_by_integer && scan_rows_at(scan, 0) > SMALL_TABLE_ROWS ? scope->fields : NULL;
}

static int check_search(const struct reader *reader, const struct scan *scan,
                        const struct dd_column *const proven[DD_SIDES], struct dd_error *err)
{
    const struct scope *scope = reader->scope;
    const struct field *axis = axis_of_search(scope, scan);
    struct counting lacking DD_CLEANUP(counting_free) = {0};
    for (enum dd_side side = 0; axis && side < DD_SIDES; side++) {
        lacking.index[side] = cut_along(scope, axis, side);
        if (proven[side] != axis->side[side].column && can_check(scope, &lacking.index[side], side))
            lacking.among[side] = surplus_of(scope, scan, side);
        lacking.sides[side] = lacking.among[side];
    }
    return count(reader, &lacking, err);
}

int heap_check(const struct reader *reader, const struct scan *scan, struct dd_error *err)
{
    if (scope_is_windowed(reader->scope))
        return 0;
    if (reader->scope->part.name)
        return check_part(reader, err);
    const struct dd_column *proven[DD_SIDES] = {NULL};
    return check_scan(reader, scan, proven, err) ? -1 : check_search(reader, scan, proven, err);
}
