/*
 * Every statement names the target's state as it was read, and changes nothing in any other:
 *
 *     DELETE FROM t WHERE id = 7 AND v = 'old';
 *     UPDATE t SET v = 'new' WHERE id = 7 AND v = 'old';
 *     INSERT INTO t (id, v) SELECT 7, 'new'
 *       FROM (SELECT count(*) AS n FROM t WHERE id = 7) AS seen WHERE n = 0;
 *
 * Where no index keeps the target's keys unique, another identical row may arrive at any time, so
 * a DELETE or UPDATE also names how many there were.
 */
#include "ddprobe/repair/statements.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "ddprobe/columns/value.h"
#include "libcommon/connector/sql.h"

enum {
    COPIES_LIMIT = 100 /* that one INSERT makes */
};

static char *name_of(const struct script *script, const struct dd_column *column)
{
    return dd_sql_name(script->subject->target, column->name);
}

static int add_cells(struct script *script, struct dd_buf *condition, const struct stored_row *row,
                     size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (script_add_identical(script, condition, i, &row->cells[i]))
            return -1;
    return 0;
}

static void add_owned(const struct script *script, struct dd_buf *condition)
{
    const char *owned = script->subject->scope->definition->side_where[DD_TARGET];
    if (owned)
        dd_buf_addf(condition, " AND (%s)", owned);
}

static const char *table_of(const struct script *script)
{
    return script->subject->tables[DD_TARGET].sql;
}

/* The condition that the target still has `copies` of the row, and no more. */
static int add_guard(struct script *script, struct dd_buf *guard, const struct stored_row *row,
                     int64_t copies)
{
    const struct scope *scope = script->subject->scope;
    if (add_cells(script, guard, row, script->subject->count))
        return -1;
    const char *filter = scope->side[DD_TARGET].filter;
    if (row->hidden) {
        add_owned(script, guard);
        dd_buf_addf(guard, " AND CASE WHEN %s THEN 0 ELSE 1 END = 1", filter);
    } else if (filter) {
        dd_buf_addf(guard, " AND %s", filter);
    }
    if (scope->pairing->key_is_unique[DD_TARGET] && row->copies == 1)
        return 0;
    /* MySQL lets a statement read its own table only through a derived one. */
    dd_auto_free char *same = dd_strdup(guard->data);
    dd_buf_addf(
        guard, "\n  AND (SELECT n FROM (SELECT count(*) AS n FROM %s WHERE %s) AS seen) = %" PRId64,
        table_of(script), same, copies);
    return 0;
}

int script_delete(struct script *script, const struct stored_row *target, int64_t count)
{
    struct dd_buf *out = &script->sql[STATEMENT_DELETE];
    dd_auto_buf guard = {0};
    if (add_guard(script, &guard, target, target->copies))
        return -1;
    if (count == target->copies) {
        dd_buf_addf(out, "DELETE FROM %s\n  WHERE %s;\n", table_of(script), guard.data);
        return 0;
    }
    dd_auto_free char *number = dd_format("%" PRId64, count);
    dd_auto_free char *some = dd_sql(script->subject->target->dialect, DD_SQL_DELETE_SOME, NULL,
                                     table_of(script), guard.data, number);
    if (!some)
        return script_refuse(script,
                             "the target cannot delete only some of several identical rows");
    dd_buf_addf(out, "%s;\n", some);
    return 0;
}

/* What a mark holds in a live row, as SQL that any column which can be a mark takes. */
static const char *live_constant(const struct mark *mark)
{
    if (mark->live == LIVE_NULL)
        return "NULL";
    if (mark->column->type == DD_TYPE_TEXT)
        return "'false'";
    return mark->column->type == DD_TYPE_BOOLEAN ? "'0'" : "0";
}

static void add_assignment(const struct script *script, struct dd_buf *list,
                           const struct dd_column *column, const char *constant)
{
    dd_auto_free char *name = name_of(script, column);
    dd_buf_separate(list, ", ");
    dd_buf_addf(list, "%s = %s", name, constant);
}

/* A timestamp is set even when it agrees, or ON UPDATE CURRENT_TIMESTAMP would change it. */
static int add_change(struct script *script, struct dd_buf *list, size_t column,
                      const struct stored_row *target, const struct stored_row *source)
{
    const struct column_pair *pair = script->subject->pairs[column];
    const struct dd_column *own = pair->column[DD_TARGET];
    const bool agrees = rule_equal(&pair->rule, source->wires[column], target->wires[column]);
    if (own->generated || (agrees && pair->column[DD_TARGET]->type != DD_TYPE_TIMESTAMP))
        return 0;
    if (own->identity)
        return script_refuse(script, "column %s is an identity, which cannot be updated",
                             pair->name);
    struct dd_cell cell = target->cells[column];
    dd_auto_buf room = {0};
    if (!agrees && script_translate(script, column, source, &cell, &room))
        return -1;
    dd_auto_free char *constant = script_constant(script, pair, &cell);
    if (constant)
        add_assignment(script, list, pair->column[DD_TARGET], constant);
    return constant ? 0 : -1;
}

static bool differs_in_plain_column(const struct subject *subject, const struct stored_row *target,
                                    const struct stored_row *source)
{
    for (size_t i = 0; i < subject->count; i++)
        if (!subject->pairs[i]->column[DD_TARGET]->generated &&
            !rule_equal(&subject->pairs[i]->rule, source->wires[i], target->wires[i]))
            return true;
    return false;
}

int script_update(struct script *script, const struct stored_row *target,
                  const struct stored_row *source)
{
    const struct subject *subject = script->subject;
    const struct marks *marks = &subject->scope->marks;
    const bool revives = target->hidden & HIDDEN_BY_MARK;
    if (!revives && !differs_in_plain_column(subject, target, source))
        return script_refuse(
            script, "the rows differ only in columns that cannot be set, such as generated ones");
    dd_auto_buf list = {0};
    dd_auto_buf guard = {0};
    for (size_t i = 0; i < subject->count; i++)
        if (add_change(script, &list, i, target, source))
            return -1;
    for (size_t i = 0; revives && i < marks->count; i++)
        add_assignment(script, &list, marks->each[i].column, live_constant(&marks->each[i]));
    if (add_guard(script, &guard, target, 1))
        return -1;
    dd_buf_addf(&script->sql[STATEMENT_UPDATE], "UPDATE %s SET %s\n  WHERE %s;\n", table_of(script),
                list.data, guard.data);
    return 0;
}

struct insertion {
    struct dd_buf names, constants;
    struct dd_buf key; /* the condition for the new row's key */
    bool overrides;
};

static void insertion_free(struct insertion *insertion)
{
    dd_buf_free(&insertion->names);
    dd_buf_free(&insertion->constants);
    dd_buf_free(&insertion->key);
}

static void add_inserted(const struct script *script, struct insertion *insertion,
                         const struct dd_column *column, const char *constant)
{
    dd_auto_free char *name = name_of(script, column);
    dd_buf_separate(&insertion->names, ", ");
    dd_buf_add(&insertion->names, name);
    dd_buf_separate(&insertion->constants, ", ");
    dd_buf_add(&insertion->constants, constant);
}

static int add_column(struct script *script, struct insertion *insertion, size_t column,
                      const struct stored_row *source)
{
    const struct column_pair *pair = script->subject->pairs[column];
    const struct dd_column *own = pair->column[DD_TARGET];
    /* If the inserted row could not be found again, a second run would insert it once more. */
    const bool finds_row = column < script->subject->scope->pairing->key_count;
    const bool sorts = own->set && !pair->column[DD_SOURCE]->set;
    if (finds_row && (own->rounded || sorts))
        return script_refuse(script, "column %s %s what it stores, so it cannot be part of a key",
                             pair->name, sorts ? "sorts" : "rounds");
    if (own->generated && !finds_row)
        return 0;
    struct dd_cell cell;
    dd_auto_buf room = {0};
    if (script_translate(script, column, source, &cell, &room) ||
        (finds_row && script_add_equal(script, &insertion->key, column, source, &cell)))
        return -1;
    dd_auto_free char *constant = script_constant(script, pair, &cell);
    if (constant && !own->generated)
        add_inserted(script, insertion, pair->column[DD_TARGET], constant);
    insertion->overrides |= own->identity;
    return constant ? 0 : -1;
}

/* Rows of one key may spell it differently, as in two cases of a UUID, so each spelling counts. */
static int add_other_spellings(struct script *script, struct dd_buf *key,
                               const struct key_rows *rows)
{
    dd_auto_buf any = {0};
    dd_buf_addf(&any, "(%s)", key->data);
    const size_t own_length = any.length;
    for (size_t i = 0; i < rows->count[DD_TARGET]; i++) {
        dd_auto_buf spelling = {0};
        if (add_cells(script, &spelling, &rows->rows[DD_TARGET][i],
                      script->subject->scope->pairing->key_count))
            return -1;
        dd_auto_free char *bracketed = dd_format("(%s)", spelling.data);
        if (!strstr(any.data, bracketed))
            dd_buf_addf(&any, " OR %s", bracketed);
    }
    if (any.length > own_length) {
        dd_buf_truncate(key, 0);
        dd_buf_addf(key, "(%s)", any.data);
    }
    return 0;
}

static void add_insert(struct script *script, const struct insertion *insertion, int64_t copies,
                       int64_t present)
{
    struct dd_buf *out = &script->sql[STATEMENT_INSERT];
    dd_auto_free char *override =
        insertion->overrides ? dd_sql(script->subject->target->dialect, DD_SQL_OVERRIDE, NULL, NULL)
                             : NULL;
    dd_buf_addf(out, "INSERT INTO %s (%s)%s%s\n  SELECT %s\n", table_of(script),
                insertion->names.data, override ? " " : "", override ? override : "",
                insertion->constants.data);
    dd_buf_addf(out, "  FROM (SELECT count(*) AS n FROM %s WHERE %s) AS seen", table_of(script),
                insertion->key.data);
    for (int64_t copy = 1; copies > 1 && copy <= copies; copy++)
        dd_buf_add(out, copy == 1 ? ", (SELECT 1 AS one" : " UNION ALL SELECT 1");
    dd_buf_addf(out, "%s WHERE n = %" PRId64 ";\n", copies > 1 ? ") AS copies" : "", present);
}

int script_insert(struct script *script, const struct key_rows *rows,
                  const struct stored_row *source, int64_t count, int64_t present)
{
    const struct subject *subject = script->subject;
    const struct marks *marks = &subject->scope->marks;
    if (subject->insert_refusal)
        return script_refuse(script, "%s", subject->insert_refusal);
    struct insertion insertion DD_CLEANUP(insertion_free) = {0};
    for (size_t i = 0; i < subject->count; i++)
        if (add_column(script, &insertion, i, source))
            return -1;
    if (!insertion.names.length)
        return script_refuse(script, "every column is generated");
    for (size_t i = 0; i < marks->count; i++)
        add_inserted(script, &insertion, marks->each[i].column, live_constant(&marks->each[i]));
    if (add_other_spellings(script, &insertion.key, rows))
        return -1;
    add_owned(script, &insertion.key);
    for (int64_t done = 0; done < count; done += COPIES_LIMIT)
        add_insert(script, &insertion, MIN(count - done, COPIES_LIMIT), present + done);
    return 0;
}
