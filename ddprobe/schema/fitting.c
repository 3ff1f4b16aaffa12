#include "ddprobe/schema/fitting.h"

#include <stdlib.h>

#include "libcommon/core/json.h"
#include "libcommon/core/program.h"
#include "libcommon/record/output.h"

/* The definition's fields that are objects with a column's name as each key. */
static const char *const fields_by_column[] = {"column_map", "column_rules"};

/* The columns that the options name, as the keys of a new object. */
static json_t *named_columns(const struct request *request)
{
    json_t *names = json_object();
    for (size_t i = 0; i < DD_COUNT(fields_by_column); i++) {
        json_t *by_column = json_object_get(request->changes, fields_by_column[i]);
        for (void *at = json_object_iter(by_column); at; at = json_object_iter_next(by_column, at))
            dd_json_set(names, json_object_iter_key(at), json_true());
    }
    dd_json_each(request->exclude, name)
        dd_json_set(names, json_string_value(name), json_true());
    if (request->timestamp)
        dd_json_set(names, request->timestamp, json_true());
    return names;
}

/* The comparison reads the same catalogs next, and so reports whatever goes wrong here. */
static bool describe_tables(struct probe *probe, const struct request *request,
                            const struct dd_table_name names[DD_SIDES])
{
    struct dd_error ignored = {0};
    struct dd_session *sessions[DD_SIDES];
    const bool failed = dd_pool_is_down(&probe->pool, request->url[DD_SOURCE]) ||
                        dd_pool_is_down(&probe->pool, request->url[DD_TARGET]) ||
                        dd_pool_take(&probe->pool, request->url, DD_SIDES, sessions, &ignored) ||
                        dd_tables_describe(probe->tables, sessions, names, DD_SIDES, &ignored);
    dd_pool_return(&probe->pool);
    return !failed;
}

/* A source expression may stand for a column that only the target has. */
static bool applies(const struct request *request, const struct dd_table tables[DD_SIDES],
                    const char *column)
{
    const json_t *rule = json_object_get(json_object_get(request->changes, "column_rules"), column);
    return dd_table_column(&tables[DD_SOURCE], column) ||
           (dd_json_text(rule, "source_expr") && dd_table_column(&tables[DD_TARGET], column));
}

static void drop_from_objects(json_t *changes, const char *column)
{
    for (size_t i = 0; i < DD_COUNT(fields_by_column); i++) {
        json_t *by_column = json_object_get(changes, fields_by_column[i]);
        if (by_column)
            dd_json_remove(by_column, column);
        if (!json_object_size(by_column))
            dd_json_remove(changes, fields_by_column[i]);
    }
}

static void keep_exclusions_of(const struct dd_table *table, struct request *request)
{
    json_t *kept = json_array();
    dd_json_each(request->exclude, name)
        if (dd_table_column(table, json_string_value(name)))
            dd_json_append(kept, json_copy(name));
    dd_json_set(request->changes, "exclude_columns", kept);
    if (!json_array_size(kept))
        dd_json_remove(request->changes, "exclude_columns");
}

/* Comparing the whole table, with no excuse from a timestamp, proves more than was asked. */
static void drop_timestamp(struct fitted *fitted)
{
    static const char *const fields[] = {"timestamp_column", "timestamp_unit",
                                         "window_start",     "window_end",
                                         "grace_seconds",    "window_end_seconds"};
    struct request *request = &fitted->request;
    for (size_t i = 0; i < DD_COUNT(fields); i++)
        dd_json_remove(request->changes, fields[i]);
    fitted->note =
        dd_format("The table has no column %s, so it was compared whole and without a timestamp.",
                  request->timestamp);
    request->timestamp = request->from = request->to = NULL;
    request->grace = UNSET;
}

void fit_request(struct fitted *fitted, const struct request *request, struct probe *probe,
                 const struct dd_table_name tables[DD_SIDES], json_t *used_names)
{
    fitted->request = *request;
    fitted->request.changes = json_deep_copy(request->changes);
    json_auto_t *names = named_columns(request);
    if (!json_object_size(names) || !describe_tables(probe, request, tables))
        return;

    keep_exclusions_of(&probe->tables[DD_SOURCE], &fitted->request);
    if (request->timestamp && !applies(request, probe->tables, request->timestamp))
        drop_timestamp(fitted);
    dd_output_hold();
    for (void *at = json_object_iter(names); at; at = json_object_iter_next(names, at)) {
        const char *column = json_object_iter_key(at);
        if (applies(request, probe->tables, column))
            dd_json_set(used_names, column, json_true());
        else
            drop_from_objects(fitted->request.changes, column);
    }
    dd_output_release();
}

void fitted_free(struct fitted *fitted)
{
    json_decref(fitted->request.changes);
    free(fitted->note);
}

void warn_of_unused_names(const struct request *request, const json_t *used_names)
{
    json_auto_t *names = named_columns(request);
    for (void *at = json_object_iter(names); at; at = json_object_iter_next(names, at))
        if (!json_object_get(used_names, json_object_iter_key(at)))
            dd_say("warning: none of the compared tables has a column %s",
                   json_object_iter_key(at));
}
