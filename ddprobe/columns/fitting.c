#include "ddprobe/columns/fitting.h"

#include "ddprobe/columns/names.h"
#include "libcommon/core/json.h"
#include "libcommon/core/program.h"
#include "libcommon/core/text.h"

/* The definition's fields that are objects with a column's name as each key. */
static const char *const fields_by_column[] = {"column_map", "column_rules"};

static const char *const timestamp_fields[] = {"timestamp_column", "timestamp_unit",
                                               "window_start",     "window_end",
                                               "grace_seconds",    "window_end_seconds"};

/* The columns that the definition names, as the keys of a new object. */
static json_t *named_columns(const json_t *definition)
{
    json_t *names = json_object();
    for (size_t i = 0; i < DD_COUNT(fields_by_column); i++) {
        json_t *by_column = json_object_get(definition, fields_by_column[i]);
        for (void *at = json_object_iter(by_column); at; at = json_object_iter_next(by_column, at))
            dd_json_set(names, json_object_iter_key(at), json_true());
    }
    dd_json_each(json_object_get(definition, "exclude_columns"), name)
        dd_json_set(names, json_string_value(name), json_true());
    if (dd_json_text(definition, "timestamp_column"))
        dd_json_set(names, dd_json_text(definition, "timestamp_column"), json_true());
    return names;
}

/* A source expression may stand for a column that only the target has. */
static bool applies(const json_t *definition, const struct dd_table tables[DD_SIDES],
                    const char *column)
{
    const json_t *rule = json_object_get(json_object_get(definition, "column_rules"), column);
    return dd_table_column(&tables[DD_SOURCE], column) ||
           (dd_json_text(rule, "source_expr") && dd_table_column(&tables[DD_TARGET], column));
}

static void drop_from_objects(json_t *definition, const char *column)
{
    for (size_t i = 0; i < DD_COUNT(fields_by_column); i++) {
        json_t *by_column = json_object_get(definition, fields_by_column[i]);
        if (by_column)
            dd_json_remove(by_column, column);
        if (!json_object_size(by_column))
            dd_json_remove(definition, fields_by_column[i]);
    }
}

static void keep_exclusions_of(const struct dd_table *table, json_t *definition)
{
    json_t *kept = json_array();
    dd_json_each(json_object_get(definition, "exclude_columns"), name)
        if (dd_table_column(table, json_string_value(name)))
            dd_json_append(kept, json_copy(name));
    dd_json_set(definition, "exclude_columns", kept);
    if (!json_array_size(kept))
        dd_json_remove(definition, "exclude_columns");
}

void fit_definition(json_t *definition, const struct dd_table tables[DD_SIDES], json_t *fitted,
                    json_t *notes)
{
    json_auto_t *names = named_columns(definition);
    for (void *at = json_object_iter(names); at; at = json_object_iter_next(names, at)) {
        const char *column = json_object_iter_key(at);
        if (applies(definition, tables, column))
            dd_json_set(fitted, column, json_true());
        else
            drop_from_objects(definition, column);
    }
    keep_exclusions_of(&tables[DD_SOURCE], definition);

    const char *timestamp = dd_json_text(definition, "timestamp_column");
    if (!timestamp || applies(definition, tables, timestamp))
        return;
    /* Comparing the whole table, with no excuse from a timestamp, proves more than was asked. */
    dd_auto_free char *note = dd_format(
        "The table has no column %s, so it was compared whole and without a timestamp.", timestamp);
    for (size_t i = 0; i < DD_COUNT(timestamp_fields); i++)
        dd_json_remove(definition, timestamp_fields[i]);
    dd_json_append(notes, dd_json_string(note));
}

void fit_without_structure(json_t *definition, json_t *notes)
{
    json_t *checks = json_object_get(definition, "checks");
    dd_json_each(checks, check)
        if (dd_text_is(json_string_value(check), dd_check_names[DD_CHECK_STRUCTURE]) &&
            json_array_remove(checks, check_at) == 0)
            dd_json_append(
                notes,
                dd_json_string(
                    "Structure was not compared, since the copy is a view or has a loader's own columns."));
}

void note_unpaired_columns(const struct dd_definition *definition,
                           const struct dd_table tables[DD_SIDES],
                           struct dd_session *const sessions[DD_SIDES], json_t *notes)
{
    json_auto_t *twins = names_pair(tables, sessions);
    const struct catalogs in = {definition, tables, twins};
    const struct dd_table *target = &tables[DD_TARGET];
    dd_auto_free bool *is_paired = dd_alloc(target->column_count, sizeof *is_paired);
    for (size_t i = 0; i < tables[DD_SOURCE].column_count; i++) {
        const struct dd_column *twin =
            names_column(&in, DD_TARGET, tables[DD_SOURCE].columns[i].name);
        if (twin)
            is_paired[twin - target->columns] = true;
    }
    dd_auto_buf list = {0};
    for (size_t i = 0; i < target->column_count; i++) {
        if (is_paired[i] || names_expression(&in, DD_SOURCE, target->columns[i].name))
            continue;
        dd_buf_add(&list,
                   list.length ? ", " : "Columns that only the target has were not compared: ");
        dd_buf_add(&list, target->columns[i].name);
    }
    if (list.length)
        dd_json_append(notes, dd_json_string(list.data));
}

void warn_of_unfitted(const json_t *definition, const json_t *fitted)
{
    json_auto_t *names = named_columns(definition);
    for (void *at = json_object_iter(names); at; at = json_object_iter_next(names, at))
        if (!json_object_get(fitted, json_object_iter_key(at)))
            dd_say("warning: none of the compared tables has a column %s",
                   json_object_iter_key(at));
}
