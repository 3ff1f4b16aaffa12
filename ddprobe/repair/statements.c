/*
 * Every edit names the target's state as it was read, and changes nothing in any other:
 *
 *     DELETE FROM t WHERE id = 7 AND v = 'old';
 *     UPDATE t SET v = 'new' WHERE id = 7 AND v = 'old';
 *     INSERT INTO t (id, v) SELECT 7, 'new' ... WHERE NOT EXISTS (SELECT 1 FROM t WHERE id = 7);
 *
 * Where no index keeps the target's keys unique, another identical row may arrive at any time, so
 * a DELETE or UPDATE also names how many there were. The edits of one key are all tested before the
 * first is made, so each names the state before any of them.
 */
#include "ddprobe/repair/statements.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <xxhash.h>

#include "ddprobe/columns/value.h"
#include "libcommon/connector/sql.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"

enum {
    COPIES_LIMIT = 100 /* that one INSERT makes */
};

static struct edit *add_edit(struct change *change, enum edit_kind kind, int64_t rows)
{
    change->edits = dd_resize(change->edits, change->edit_count + 1, sizeof *change->edits);
    struct edit *edit = &change->edits[change->edit_count++];
    *edit = (struct edit){
        .kind = kind,
        .rows = rows,
        .sql = json_pack("{s:i,s:I,s:[]}", "kind", kind, "rows", (json_int_t)rows, "tests"),
        .values = {kind == EDIT_INSERT ? NULL : json_object(),
                   kind == EDIT_DELETE ? NULL : json_object()},
    };
    return edit;
}

static void add_test(const struct subject *subject, json_t *tests, const char *condition,
                     int64_t expected)
{
    dd_auto_free char *rows = subject_rows_of(subject, subject->written, condition);
    dd_json_append(tests, json_pack("[o,I]", dd_json_string(rows), (json_int_t)expected));
}

static int add_cells(struct change *change, struct dd_buf *condition, const struct stored_row *row,
                     size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (change_add_identical(change, condition, i, &row->cells[i]))
            return -1;
    return 0;
}

static void add_owned(const struct subject *subject, struct dd_buf *condition)
{
    const char *owned = subject->scope->definition->side_where[DD_TARGET];
    if (owned)
        dd_buf_addf(condition, " AND (%s)", owned);
}

static uint64_t likeness_of(const struct subject *subject, const struct stored_row *row)
{
    uint64_t hash = 0;
    for (size_t i = 0; subject->has_loose && i < subject->scope->pairing->key_count; i++)
        if (!subject->loose[i] && row->wires[i])
            hash = XXH3_64bits_withSeed(row->wires[i], strlen(row->wires[i]), hash + i);
    return hash;
}

static int set_value(struct change *change, json_t *values, size_t column,
                     const struct dd_cell *cell)
{
    const struct column_pair *pair = change->subject->pairs[column];
    dd_auto_free char *constant = change_constant(change, pair, cell);
    if (constant)
        dd_json_set_text(values, pair->column[DD_TARGET]->name, constant);
    return constant ? 0 : -1;
}

/* Says which rows the edit is for, and that the target must still have so many and no more. */
static int name_old_rows(struct change *change, struct edit *edit, const struct stored_row *row)
{
    const struct subject *subject = change->subject;
    const char *filter = subject->scope->side[DD_TARGET].filter;
    dd_auto_buf match = {0};
    if (add_cells(change, &match, row, subject->count))
        return -1;
    if (row->hidden) {
        add_owned(subject, &match);
        dd_buf_addf(&match, " AND CASE WHEN %s THEN 0 ELSE 1 END = 1", filter);
    } else if (filter) {
        dd_buf_addf(&match, " AND %s", filter);
    }
    dd_json_set_text(edit->sql, "match", match.data);
    add_test(subject, json_object_get(edit->sql, "tests"), match.data, row->copies);
    const bool is_only_one = subject->scope->pairing->key_is_unique[DD_TARGET] && row->copies == 1;
    dd_json_set(edit->sql, "implied", json_integer(is_only_one));

    edit->likeness[BEFORE] = likeness_of(subject, row);
    for (size_t i = 0; i < subject->count; i++)
        if (set_value(change, edit->values[BEFORE], i, &row->cells[i]))
            return -1;
    return 0;
}

/* Rows of one key may spell it differently, as in two cases of a UUID, so each spelling counts. */
static int add_other_spellings(struct change *change, struct dd_buf *key,
                               const struct key_rows *rows)
{
    dd_auto_buf any = {0};
    dd_buf_addf(&any, "(%s)", key->data);
    const size_t own_length = any.length;
    for (size_t i = 0; i < rows->count[DD_TARGET]; i++) {
        dd_auto_buf spelling = {0};
        if (add_cells(change, &spelling, &rows->rows[DD_TARGET][i],
                      change->subject->scope->pairing->key_count))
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

/* Says that the target must still have just these rows under the key of the source's row. */
static int name_new_key(struct change *change, struct edit *edit, const struct key_rows *rows,
                        const struct stored_row *source)
{
    const struct subject *subject = change->subject;
    dd_auto_buf key = {0};
    dd_auto_buf alike = {0};
    for (size_t i = 0; i < subject->scope->pairing->key_count; i++) {
        const struct column_pair *pair = subject->pairs[i];
        /* If the row could not be found again, a second run would insert it once more. */
        if (!subject->loose[i] && pair_alters_values(pair))
            return change_refuse(change,
                                 "column %s %s what it stores, so it cannot be part of a key",
                                 pair->name, pair->column[DD_TARGET]->rounded ? "rounds" : "sorts");
        struct dd_cell cell;
        dd_auto_buf room = {0};
        if (change_translate(change, i, source, &cell, &room) ||
            change_add_equal(change, &key, i, source, &cell) ||
            (subject->has_loose && !subject->loose[i] &&
             change_add_equal(change, &alike, i, source, &cell)))
            return -1;
    }
    if (add_other_spellings(change, &key, rows))
        return -1;
    int64_t present = 0;
    for (size_t i = 0; i < rows->count[DD_TARGET]; i++)
        if (!(rows->rows[DD_TARGET][i].hidden & HIDDEN_BY_SIDE_WHERE))
            present += rows->rows[DD_TARGET][i].copies;
    add_owned(subject, &key);
    add_test(subject, json_object_get(edit->sql, "tests"), key.data, present);

    if (subject->has_loose) {
        dd_buf_add(&alike, alike.length ? "" : "1 = 1");
        add_owned(subject, &alike);
        edit->alike = dd_buf_detach(&alike);
        edit->likeness[AFTER] = likeness_of(subject, source);
    }
    return 0;
}

int change_delete(struct change *change, const struct stored_row *target, int64_t count)
{
    const struct subject *subject = change->subject;
    struct edit *edit = add_edit(change, EDIT_DELETE, count);
    if (name_old_rows(change, edit, target))
        return -1;
    /* The conditions go where this mark is, which no name can hold. */
    static const char mark[] = "\xff";
    dd_auto_free char *number = dd_format("%" PRId64, count);
    dd_auto_free char *sql = count == target->copies
                                 ? dd_format("DELETE FROM %s\n  WHERE %s", subject->written, mark)
                                 : dd_sql(subject->target->dialect, DD_SQL_DELETE_SOME, NULL,
                                          subject->written, mark, number);
    const char *middle = sql ? strstr(sql, mark) : NULL;
    if (!middle)
        return change_refuse(change,
                             "the target cannot delete only some of several identical rows");
    dd_json_set(edit->sql, "head", dd_json_bytes(sql, (size_t)(middle - sql)));
    dd_json_set_text(edit->sql, "tail", middle + 1);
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

static void set_marks_live(const struct subject *subject, json_t *values)
{
    const struct marks *marks = &subject->scope->marks;
    for (size_t i = 0; i < marks->count; i++)
        dd_json_set_text(values, marks->each[i].column->name, live_constant(&marks->each[i]));
}

static int set_source_value(struct change *change, json_t *values, size_t column,
                            const struct stored_row *source)
{
    struct dd_cell cell;
    dd_auto_buf room = {0};
    if (change_translate(change, column, source, &cell, &room))
        return -1;
    return set_value(change, values, column, &cell);
}

/* An INSERT of these values, up to its conditions. It is NULL if no column can be given one. */
static char *insert_head(const struct subject *subject, const json_t *values, int64_t copies)
{
    const struct dd_table *table = &subject->tables[DD_TARGET];
    dd_auto_buf names = {0};
    dd_auto_buf constants = {0};
    dd_auto_free char *override = NULL;
    for (size_t i = 0; i < table->column_count; i++) {
        const struct dd_column *column = &table->columns[i];
        if (column->generated || !json_object_get(values, column->name))
            continue;
        dd_auto_free char *name = dd_sql_name(subject->target, column->name);
        dd_buf_separate(&names, ", ");
        dd_buf_add(&names, name);
        dd_buf_separate(&constants, ", ");
        dd_buf_add(&constants, dd_json_text(values, column->name));
        if (column->identity && !override)
            override = dd_sql(subject->target->dialect, DD_SQL_OVERRIDE, NULL, NULL);
    }
    if (!names.length)
        return NULL;
    struct dd_buf head = {0};
    dd_buf_addf(&head, "INSERT INTO %s (%s)", table->sql, names.data);
    if (override)
        dd_buf_addf(&head, " %s", override);
    dd_buf_addf(&head, "\n  SELECT %s FROM (SELECT 1 AS one", constants.data);
    for (int64_t copy = 1; copy < copies; copy++)
        dd_buf_add(&head, " UNION ALL SELECT 1");
    dd_buf_add(&head, ") AS copies\n  WHERE ");
    return dd_buf_detach(&head);
}

int change_insert(struct change *change, const struct key_rows *rows,
                  const struct stored_row *source, int64_t count)
{
    const struct subject *subject = change->subject;
    if (subject->insert_refusal)
        return change_refuse(change, "%s", subject->insert_refusal);
    for (int64_t done = 0; done < count; done += COPIES_LIMIT) {
        struct edit *edit = add_edit(change, EDIT_INSERT, MIN(count - done, COPIES_LIMIT));
        for (size_t i = 0; i < subject->count; i++)
            if (set_source_value(change, edit->values[AFTER], i, source))
                return -1;
        set_marks_live(subject, edit->values[AFTER]);
        dd_auto_free char *head = insert_head(subject, edit->values[AFTER], edit->rows);
        if (!head)
            return change_refuse(change, "every column is generated");
        dd_json_set_text(edit->sql, "head", head);
        if (name_new_key(change, edit, rows, source))
            return -1;
    }
    return 0;
}

/* Returns the number of columns that get a new value, or -1 if an UPDATE cannot give them that. */
static int add_assignments(const struct subject *subject, const struct edit *edit,
                           struct dd_buf *list)
{
    const struct dd_table *table = &subject->tables[DD_TARGET];
    int changed = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        const struct dd_column *column = &table->columns[i];
        const char *after = dd_json_text(edit->values[AFTER], column->name);
        const bool changes =
            after && !dd_text_is(after, dd_json_text(edit->values[BEFORE], column->name));
        /* A timestamp is set to itself, or ON UPDATE CURRENT_TIMESTAMP would change it. */
        if (column->generated || (!changes && column->type != DD_TYPE_TIMESTAMP))
            continue;
        if (column->identity)
            return -1;
        dd_auto_free char *name = dd_sql_name(subject->target, column->name);
        dd_buf_separate(list, ", ");
        dd_buf_addf(list, "%s = %s", name, changes ? after : name);
        changed += changes;
    }
    return changed;
}

int change_update(struct change *change, const struct stored_row *target,
                  const struct stored_row *source, int64_t count)
{
    const struct subject *subject = change->subject;
    struct edit *edit = add_edit(change, EDIT_UPDATE, count);
    if (name_old_rows(change, edit, target))
        return -1;
    if (json_object_update(edit->values[AFTER], edit->values[BEFORE]))
        dd_out_of_memory();
    bool changes_key = false;
    for (size_t i = 0; i < subject->count; i++) {
        if (rule_equal(&subject->pairs[i]->rule, source->wires[i], target->wires[i]))
            continue;
        changes_key |= i < subject->scope->pairing->key_count;
        if (set_source_value(change, edit->values[AFTER], i, source))
            return -1;
    }
    if (target->hidden & HIDDEN_BY_MARK)
        set_marks_live(subject, edit->values[AFTER]);
    if (changes_key && name_new_key(change, edit, &(struct key_rows){0}, source))
        return -1;

    dd_auto_buf list = {0};
    const int changed = add_assignments(subject, edit, &list);
    if (!changed)
        return change_refuse(
            change, "the rows differ only in columns that cannot be set, such as generated ones");
    dd_auto_free char *head =
        dd_format("UPDATE %s SET %s\n  WHERE ", subject->written, dd_buf_text(&list));
    if (changed > 0)
        dd_json_set_text(edit->sql, "head", head);
    return 0;
}

char *edit_value(const struct edit *edit, enum state state, const struct subject *subject,
                 const char *column)
{
    const char *constant = dd_json_text(edit->values[state], column);
    if (constant)
        return dd_strdup(constant);
    const struct dd_column *own = dd_table_column(&subject->tables[DD_TARGET], column);
    if (edit->kind == EDIT_INSERT)
        return own->no_default && !own->generated ? dd_strdup("NULL") : NULL;
    dd_auto_free char *name = dd_sql_name(subject->target, column);
    return dd_format("(SELECT %s FROM %s WHERE %s LIMIT 1)", name, subject->written,
                     dd_json_text(edit->sql, "match"));
}

bool edit_allow_displacing(struct edit *edit, const struct subject *subject, const char *prefix)
{
    const struct dd_dialect *dialect = subject->target->dialect;
    const struct dd_table *table = &subject->tables[DD_TARGET];
    if (edit->rows > 1 || subject->constraints->barred[EDIT_DELETE] ||
        subject->constraints->barred[EDIT_INSERT])
        return false;
    json_auto_t *values = json_copy(edit->values[AFTER]);
    dd_auto_buf keep = {0};
    for (size_t i = 0; i < table->column_count; i++) {
        const struct dd_column *column = &table->columns[i];
        if (column->generated || json_object_get(values, column->name))
            continue;
        dd_auto_free char *variable = dd_format("%s_%zu", prefix, i);
        dd_auto_free char *value = edit_value(edit, BEFORE, subject, column->name);
        dd_auto_free char *set = dd_sql(dialect, DD_SQL_SET, NULL, variable, value);
        dd_auto_free char *get = dd_sql(dialect, DD_SQL_GET, NULL, variable);
        dd_buf_addf(&keep, "%s\n", set);
        dd_json_set_text(values, column->name, get);
    }
    dd_auto_free char *remove = dd_format("DELETE FROM %s\n  WHERE ", subject->written);
    dd_auto_free char *restore = insert_head(subject, values, 1);
    dd_json_set_text(edit->sql, "keep", dd_buf_text(&keep));
    dd_json_set_text(edit->sql, "remove", remove);
    dd_json_set_text(edit->sql, "restore", restore);
    return true;
}
