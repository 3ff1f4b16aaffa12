#include "ddprobe/structure/remarks.h"

#include <stdlib.h>
#include <string.h>

#include "ddprobe/columns/value.h"
#include "libcommon/catalog/ask.h"
#include "libcommon/connector/sql.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/settings/url.h"

static struct dd_session *session_of(const struct run *run, enum dd_side side)
{
    return run->connections->each[side].session;
}

/* Each spelling of this machine counts as one, and so does each path of one file. */
static char *setting_of(const struct dd_session *session, const char *key)
{
    const char *value = dd_json_text_or(session->settings, key, "");
    char *resolved = dd_text_is(key, "path") ? realpath(value, NULL) : NULL;
    if (dd_text_is(key, "host") && (dd_text_is(value, "127.0.0.1") || dd_text_is(value, "::1")))
        value = "localhost";
    return resolved ? resolved : dd_strdup(value);
}

/* Two roles, or two ways to secure the link, still reach the same database. */
static bool differ_in_place(const struct dd_session *one, const struct dd_session *other)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(one->settings, key, value) {
        if (dd_text_is(key, "user") || dd_text_is(key, "scheme") || dd_setting_is_secret(key) ||
            strncmp(key, "ssl", 3) == 0)
            continue;
        dd_auto_free char *left = setting_of(one, key);
        dd_auto_free char *right = setting_of(other, key);
        if (!dd_text_is(left, right))
            return true;
    }
    return false;
}

/* The schema in which an unqualified name is sought first, which the caller frees; or NULL. */
static char *schema_of(struct dd_session *session, const struct dd_table *table)
{
    struct dd_error ignored = {0};
    if (table->schema)
        return dd_strdup(table->schema);
    json_auto_t *tables = json_array();
    if (session->worker && dd_ask_tables(session, NULL, tables, &ignored) == 0)
        dd_json_each(tables, each)
            if (dd_text_is(dd_json_text(each, "table"), table->name) &&
                dd_json_text(each, "schema"))
                return dd_strdup(dd_json_text(each, "schema"));
    return NULL;
}

static bool in_same_schema(const struct run *run)
{
    const struct dd_table *tables = run->tables;
    if (dd_text_is(tables[DD_SOURCE].sql, tables[DD_TARGET].sql))
        return true;
    if (tables[DD_SOURCE].database && tables[DD_TARGET].database)
        return false;
    dd_auto_free char *source = schema_of(session_of(run, DD_SOURCE), &tables[DD_SOURCE]);
    dd_auto_free char *target = schema_of(session_of(run, DD_TARGET), &tables[DD_TARGET]);
    return !tables[DD_SOURCE].database && !tables[DD_TARGET].database && dd_text_is(source, target);
}

char *remark_on_same_table(const struct run *run)
{
    const struct dd_session *source = session_of(run, DD_SOURCE);
    const struct dd_session *target = session_of(run, DD_TARGET);
    if (source->connector != target->connector ||
        !dd_text_is(run->tables[DD_SOURCE].name, run->tables[DD_TARGET].name) ||
        differ_in_place(source, target) || differ_in_place(target, source) || !in_same_schema(run))
        return NULL;
    return dd_strdup(
        "The source and the target are the same table, so it was compared with itself.");
}

/* Through an index the greatest value costs next to nothing, and otherwise a pass. */
static bool has_cheap_maximum(const struct dd_table *table, const struct dd_column *column)
{
    return column && column->type == DD_TYPE_INTEGER && dd_table_index(table, column->name);
}

static void add_if_behind(struct dd_buf *sentence, struct dd_session *session,
                          const struct dd_table *table, const char *column, const char *next)
{
    struct dd_error ignored = {0};
    dd_auto_free char *name = dd_sql_name(session, column);
    dd_auto_free char *sql = dd_format("SELECT MAX(%s) FROM %s", name, table->sql);
    dd_auto_free char *greatest = NULL;
    if (dd_session_row(session, sql, &greatest, 1, &ignored) || !greatest ||
        !value_is_decimal(greatest) || value_compare(DD_TYPE_DECIMAL, next, greatest) > 0)
        return;
    /* Notes reach the backend and alerts, so neither number is given: they are keys. */
    dd_buf_separate(sentence, " ");
    dd_buf_addf(sentence,
                "The target's sequence or auto-increment for %s is behind the column's "
                "greatest value; advance it before anything inserts there.",
                column);
}

char *remark_on_counters(const struct run *run)
{
    struct dd_session *session = session_of(run, DD_TARGET);
    const struct dd_table *table = &run->tables[DD_TARGET];
    bool may_have_one = false;
    for (size_t i = 0; i < table->column_count; i++)
        may_have_one |=
            !table->columns[i].no_default && has_cheap_maximum(table, &table->columns[i]);
    /* It matters before a cut-over. A scheduled run or a window must stay as cheap as it is. */
    if (!may_have_one || run->job->run_id || run->job->window_start != DD_NO_INSTANT ||
        run->job->window_end != DD_NO_INSTANT || session->traits & DD_BILLS_SCANS)
        return NULL;

    struct dd_error ignored = {0};
    struct dd_buf sentence = {0};
    json_auto_t *values = json_object();
    if (!session->worker || dd_ask_next_values(session, table, values, &ignored))
        return NULL;
    const char *column = NULL;
    json_t *next = NULL;
    json_object_foreach(values, column, next)
        if (session->worker && has_cheap_maximum(table, dd_table_column(table, column)) &&
            value_is_decimal(json_string_value(next)))
            add_if_behind(&sentence, session, table, column, json_string_value(next));
    return sentence.data;
}
