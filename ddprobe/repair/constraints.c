#include "ddprobe/repair/constraints.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "libcommon/connector/sql.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"

const char edit_letters[EDIT_KINDS] = {'d', 'u', 'i'};

enum {
    CELL_KIND,
    CELL_NAME,
    CELL_OWNER,
    CELL_PART,
    CELL_FILTER,
    CELL_SEARCHED,
    CELL_SEARCHED_PART,
    CELL_FLAG,
    CELL_COUNT,
};

static char *copy_of(const char *text)
{
    return text ? dd_strdup(text) : NULL;
}

static int add_part(struct constraints *constraints, enum constraint_kind kind,
                    const char *const *cells, struct dd_error *err)
{
    if (!cells[CELL_NAME] || !cells[CELL_OWNER] || !cells[CELL_PART] ||
        (kind < CONSTRAINT_CHECK && (!cells[CELL_SEARCHED] || !cells[CELL_SEARCHED_PART])))
        return dd_fail(err, "the connector described only half of a constraint");
    struct constraint *last =
        constraints->count ? &constraints->each[constraints->count - 1] : NULL;
    if (!last || last->kind != kind || kind == CONSTRAINT_CHECK ||
        !dd_text_is(last->name, cells[CELL_NAME]) || !dd_text_is(last->owner, cells[CELL_OWNER])) {
        constraints->each = dd_resize(constraints->each, constraints->count + 1, sizeof *last);
        last = &constraints->each[constraints->count++];
        *last = (struct constraint){
            .kind = kind,
            .name = dd_strdup(cells[CELL_NAME]),
            .owner = dd_strdup(cells[CELL_OWNER]),
            .filter = copy_of(cells[CELL_FILTER]),
            .searched = copy_of(cells[CELL_SEARCHED]),
            .parts = json_array(),
            .searched_parts = json_array(),
            .flag = true,
            .columns = json_array(),
            .recent = json_array(),
        };
    }
    dd_json_append(last->parts, dd_json_string(cells[CELL_PART]));
    dd_json_append(last->searched_parts, dd_json_string(cells[CELL_SEARCHED_PART]));
    last->flag &= dd_text_is(cells[CELL_FLAG], "1");
    return 0;
}

static int take_rule(void *context, const char *const *cells, struct dd_error *err)
{
    static const char *const kinds[] = {"unique",    "parent", "children",
                                        "exclusion", "check",  "default"};
    struct constraints *constraints = context;
    for (enum constraint_kind kind = 0; kind < DD_COUNT(kinds); kind++)
        if (dd_text_is(cells[CELL_KIND], kinds[kind]))
            return add_part(constraints, kind, cells, err);

    if (dd_text_is(cells[CELL_KIND], "hidden")) {
        constraints->hides_triggers = true;
    } else if (dd_text_is(cells[CELL_KIND], "counter") && cells[CELL_NAME] && cells[CELL_OWNER]) {
        json_t *counter = json_object();
        int64_t last = 0;
        dd_json_set_text(counter, "column", cells[CELL_NAME]);
        dd_json_set_text(counter, "name", cells[CELL_OWNER]);
        dd_json_set(counter, "descends", json_boolean(dd_text_is(cells[CELL_FLAG], "1")));
        if (cells[CELL_SEARCHED_PART] && dd_text_integer(cells[CELL_SEARCHED_PART], &last))
            dd_json_set(counter, "last", json_integer(last));
        dd_json_append(constraints->counters, counter);
    } else if (dd_text_is(cells[CELL_KIND], "heir") && cells[CELL_FILTER]) {
        json_t *heir = json_object();
        dd_json_set_text(heir, "schema", cells[CELL_PART]);
        dd_json_set_text(heir, "name", cells[CELL_NAME]);
        dd_json_append(constraints->heirs, heir);
        free(constraints->own_rows);
        constraints->own_rows = dd_strdup(cells[CELL_FILTER]);
    } else if (dd_text_is(cells[CELL_KIND], "trigger") && cells[CELL_PART]) {
        for (enum edit_kind kind = 0; kind < EDIT_KINDS; kind++)
            if (strchr(cells[CELL_PART], edit_letters[kind]))
                constraints->triggered |= 1U << kind;
    } else if (dd_text_is(cells[CELL_KIND], "barred") && cells[CELL_NAME] && cells[CELL_PART]) {
        for (enum edit_kind kind = 0; kind < EDIT_KINDS; kind++)
            if (!constraints->barred[kind] && strchr(cells[CELL_PART], edit_letters[kind]))
                constraints->barred[kind] = dd_strdup(cells[CELL_NAME]);
    } else {
        return dd_fail(err, "the connector described a rule of no known kind");
    }
    return 0;
}

static bool is_in_word(char character)
{
    return isalnum((unsigned char)character) || character == '_';
}

/* It errs towards yes, which only puts one more column into a query. */
static bool mentions(const char *sql, const char *name, const char *quoted)
{
    for (const char *at = sql; at && *name && (at = strcasestr(at, name)); at++)
        if ((at == sql || !is_in_word(at[-1])) && !is_in_word(at[strlen(name)]))
            return true;
    return sql && strstr(sql, quoted);
}

static void find_columns(struct constraint *constraint, const struct dd_session *session,
                         const struct dd_table *table)
{
    for (size_t i = 0; i < table->column_count; i++) {
        const char *name = table->columns[i].name;
        dd_auto_free char *quoted = dd_sql_name(session, name);
        bool is_used = mentions(constraint->filter, name, quoted);
        dd_json_each(constraint->parts, part)
            is_used = is_used || mentions(json_string_value(part), name, quoted);
        if (is_used)
            dd_json_append(constraint->columns, dd_json_string(name));
    }
}

int constraints_read(struct constraints *constraints, struct dd_session *session,
                     const struct dd_table *table, struct dd_error *err)
{
    constraints->heirs = json_array();
    constraints->counters = json_array();
    dd_auto_free char *quoted = dd_sql_text(session, table->sql);
    dd_auto_free char *schema =
        table->schema ? dd_sql_text(session, table->schema) : dd_strdup("NULL");
    dd_auto_free char *name = dd_sql_text(session, table->name);
    static const enum dd_phrase phrases[] = {DD_SQL_RULES, DD_SQL_CHECKS};
    for (size_t i = 0; i < DD_COUNT(phrases); i++) {
        dd_auto_free char *sql =
            dd_sql(session->dialect, phrases[i], NULL, table->sql, quoted, schema, name);
        const struct dd_query query = {
            .sql = sql, .width = CELL_COUNT, .handle = take_rule, .context = constraints};
        if (sql && dd_session_run(session, &query, err))
            return dd_wrap(err, "cannot read the constraints of %s", table->sql);
    }

    for (enum edit_kind kind = 0; table->kind != DD_BASE_TABLE && kind < EDIT_KINDS; kind++) {
        free(constraints->barred[kind]);
        constraints->barred[kind] =
            dd_strdup("the target is a view or a foreign table, whose rows are kept elsewhere");
    }
    for (size_t i = 0; i < constraints->count; i++) {
        struct constraint *constraint = &constraints->each[i];
        if (constraint->kind != CONSTRAINT_FILLER || constraint->flag)
            find_columns(constraint, session, table);
        dd_auto_free char *owner = dd_sql_text(session, constraint->owner);
        dd_auto_free char *own_name = dd_sql_text(session, constraint->name);
        constraint->held = dd_format("SELECT %s AS child, %s AS name", owner, own_name);
    }
    return 0;
}

const struct constraint *constraints_filler(const struct constraints *constraints,
                                            const char *column)
{
    for (size_t i = 0; i < constraints->count; i++)
        if (constraints->each[i].kind == CONSTRAINT_FILLER &&
            dd_text_is(constraints->each[i].name, column))
            return &constraints->each[i];
    return NULL;
}

const char *constraint_plain_column(const struct constraint *constraint, size_t part,
                                    const struct dd_session *session)
{
    const char *sql = json_string_value(json_array_get(constraint->parts, part));
    dd_json_each(constraint->columns, column) {
        dd_auto_free char *quoted = dd_sql_name(session, json_string_value(column));
        if (dd_text_is(sql, quoted) || dd_text_is(sql, json_string_value(column)))
            return json_string_value(column);
    }
    return NULL;
}

void constraint_free(struct constraint *constraint)
{
    free(constraint->name);
    free(constraint->owner);
    free(constraint->filter);
    free(constraint->searched);
    json_decref(constraint->parts);
    json_decref(constraint->searched_parts);
    json_decref(constraint->columns);
    json_decref(constraint->recent);
    free(constraint->held);
}

void constraints_free(struct constraints *constraints)
{
    for (size_t i = 0; i < constraints->count; i++)
        constraint_free(&constraints->each[i]);
    free(constraints->each);
    for (enum edit_kind kind = 0; kind < EDIT_KINDS; kind++)
        free(constraints->barred[kind]);
    json_decref(constraints->heirs);
    json_decref(constraints->counters);
    free(constraints->own_rows);
    *constraints = (struct constraints){0};
}
