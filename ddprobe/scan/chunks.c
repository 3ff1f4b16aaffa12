#include "ddprobe/scan/chunks.h"

#include <inttypes.h>
#include <stdlib.h>

#include "ddprobe/columns/value.h"
#include "libcommon/connector/sql.h"
#include "libcommon/core/json.h"

enum {
    FIRST_CHUNK_CELLS = 250000, /* rows times columns */
    SMALLEST_CHUNK = 100,
    GROWTH_LIMIT = 10,
    /* What one pass can be counted on to read. Past that, even a scattered index is safer. */
    ROWS_PER_SECOND = 50000,
};

/* A distinct count adds up only over chunks that never part equal keys. */
static bool may_cut_on(const struct chunker *chunker, const struct dd_column *column)
{
    const struct scope *scope = chunker->scope;
    if (!scope_counts_distinct(scope, chunker->side))
        return true;
    for (size_t i = 0; i < scope->pairing->key_count; i++)
        if (scope->fields[i].side[chunker->side].column == column)
            return scope->fields[i].rule.recipe[chunker->side].plain;
    return false;
}

/* Ranges of an index that is out of step with the table each touch most of its pages. */
static int merit(const struct chunker *chunker, const struct dd_index *index,
                 const struct dd_column *column, const struct layout *layout)
{
    const struct scope *scope = chunker->scope;
    const struct dd_session *session = scope->side[chunker->side].session;
    if (index->problem || !may_cut_on(chunker, column))
        return 0;
    if (scope_is_windowed(scope))
        return column == scope->timestamp->side[chunker->side].column;
    if (!dd_sql_has(session->dialect, DD_SQL_LITERAL, column))
        return 0;
    if (!index->in_order)
        return chunker->expected_rows / ROWS_PER_SECOND > session->timeout_seconds;
    bool is_layout_axis = layout->axis && layout->axis->side[chunker->side].column == column;
    return 2 + index->unique + 2 * is_layout_axis;
}

static const struct dd_column *choose_column(const struct chunker *chunker,
                                             const struct layout *layout)
{
    const struct dd_table *table = chunker->scope->side[chunker->side].table;
    const struct dd_column *best = NULL;
    int best_merit = 0;
    for (size_t i = 0; i < table->index_count; i++) {
        const char *name = json_string_value(json_array_get(table->indexes[i].columns, 0));
        const struct dd_column *column = name ? dd_table_column(table, name) : NULL;
        int value = column ? merit(chunker, &table->indexes[i], column, layout) : 0;
        if (value > best_merit) {
            best = column;
            best_merit = value;
        }
    }
    return best;
}

static bool is_dense(const struct chunker *chunker, const struct layout *layout)
{
    const struct scope *scope = chunker->scope;
    return layout->axis == scope->fields && scope->pairing->key_count == 1 &&
           layout->axis->rule.whole && scope->pairing->key_is_unique[chunker->side] &&
           layout->axis->side[chunker->side].column == chunker->axis.side[chunker->side].column &&
           ((uint64_t)layout->high - (uint64_t)layout->low) / 2 < (uint64_t)chunker->expected_rows;
}

void chunker_init(struct chunker *chunker, const struct scope *scope, enum dd_side side,
                  const struct layout *layout, int64_t expected_rows)
{
    *chunker = (struct chunker){
        .scope = scope,
        .side = side,
        .size = FIRST_CHUNK_CELLS / (int64_t)(scope->pairing->compared_count + 1) + SMALLEST_CHUNK,
        .expected_rows = expected_rows,
    };
    const struct dd_column *column =
        expected_rows > chunker->size ? choose_column(chunker, layout) : NULL;
    if (!column ||
        !rule_between(column, column, true, &(struct dd_definition){0}, &chunker->axis.rule))
        return;
    const struct dd_session *session = scope->side[side].session;
    dd_auto_free char *raw = dd_sql_name(session, column->name);
    chunker->axis.side[side].column = column;
    const struct dd_index *index = dd_table_index(scope->side[side].table, column->name);
    chunker->nulls_first = index && index->nulls_first;
    if (field_bind(&chunker->axis, side, session->dialect, raw))
        chunker->axis.name = column->name;
    chunker->dense = chunker->axis.name && is_dense(chunker, layout);
    chunker->at = layout->low;
    chunker->high = layout->high;
}

void chunker_free(struct chunker *chunker)
{
    field_free(&chunker->axis);
    free(chunker->from);
}

char *chunker_border_query(const struct chunker *chunker)
{
    if (!chunker->axis.name || chunker->dense)
        return NULL;
    const struct scope_side *side = &chunker->scope->side[chunker->side];
    const struct reading *axis = &chunker->axis.side[chunker->side];
    dd_auto_buf beyond = {0};
    if (chunker->from) /* strictly, so that a run of equal values cannot hold it back */
        dd_buf_addf(&beyond, "%s > %s", axis->raw, chunker->from);
    else
        dd_buf_addf(&beyond, "%s IS NOT NULL", axis->raw);
    if (scope_is_windowed(chunker->scope))
        dd_buf_addf(&beyond, " AND %s", side->window);
    const char *order = chunker->nulls_first ? "1 NULLS FIRST" : "1";
    return dd_format(
        "SELECT %s FROM (SELECT %s FROM %s WHERE %s ORDER BY %s LIMIT 1 OFFSET %" PRId64
        ") AS border",
        axis->wire, axis->raw, side->table->sql, beyond.data, order, chunker->size);
}

static char *next_border(struct chunker *chunker, const struct dd_session *session,
                         const char *border)
{
    const struct field *axis = &chunker->axis;
    const struct scope *scope = chunker->scope;
    chunker->fraction += (double)chunker->size / (double)chunker->expected_rows;
    if (chunker->dense) {
        const int64_t left = chunker->high - chunker->at;
        if (!left)
            return NULL;
        chunker->at += left < chunker->size ? left : chunker->size;
        return dd_format("%" PRId64, chunker->at);
    }
    if (!border || !scope_is_windowed(scope))
        return border ? field_constant(axis, chunker->side, session, border) : NULL;
    const dd_instant start = scope->start;
    const dd_instant reached = value_instant(border);
    if (reached <= start || reached == INT64_MAX)
        return NULL;
    if (reached < scope->cutoff)
        chunker->fraction = (double)(reached - start) / (double)(scope->cutoff - start);
    return field_moment(axis, chunker->side, session, reached);
}

static char *condition_between(const struct reading *axis, const char *from, const char *to)
{
    if (!to)
        return from ? dd_format("%s >= %s", axis->raw, from) : NULL;
    if (from)
        return dd_format("%s >= %s AND %s < %s", axis->raw, from, axis->raw, to);
    return axis->column->not_null ? dd_format("%s < %s", axis->raw, to)
                                  : dd_format("%s < %s OR %s IS NULL", axis->raw, to, axis->raw);
}

struct chunk chunker_next(struct chunker *chunker, const struct dd_session *session,
                          const char *border)
{
    const int64_t low = chunker->at;
    dd_auto_free char *from = chunker->from;
    chunker->from = chunker->axis.name ? next_border(chunker, session, border) : NULL;
    chunker->done = !chunker->from;
    return (struct chunk){
        condition_between(&chunker->axis.side[chunker->side], from, chunker->from),
        .on_axis = chunker->dense && from && chunker->from,
        .low = low,
        .high = chunker->at - 1,
    };
}

int64_t chunker_adapt(int64_t size, double seconds, int64_t timeout_seconds)
{
    double aim = timeout_seconds < 4 ? (double)timeout_seconds / 4 : 1;
    double next =
        seconds * GROWTH_LIMIT < aim ? (double)size * GROWTH_LIMIT : (double)size * aim / seconds;
    return next < SMALLEST_CHUNK ? SMALLEST_CHUNK : next > 1e9 ? (int64_t)1e9 : (int64_t)next;
}

void chunker_learn(struct chunker *chunker, int64_t size, int64_t rows_found, double seconds)
{
    /* A gap in the keys is quick to read, and says nothing of the rows beyond it. */
    if (chunker->dense && rows_found < size / 4)
        chunker->dense = false;
    else
        chunker->size = chunker_adapt(size, seconds,
                                      chunker->scope->side[chunker->side].session->timeout_seconds);
}
