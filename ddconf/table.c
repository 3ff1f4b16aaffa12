/*
 * block.c reads each key by itself. This file checks the keys against each other, once the table's
 * block lies on top of its tap's defaults. Whether a key was given is asked of the YAML, and not of
 * the fields: a bad value sets no field, and must not be reported a second time as missing.
 */
#include "ddconf/table.h"

#include <sys/param.h>

#include "ddconf/block.h"
#include "ddconf/yaml/value.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/time/duration.h"

/* A definition in the making. */
struct draft {
    const struct node *node, *defaults_node;
    const char *name;
    bool is_every_table;
    json_t *fields;
};

/* Where the key was given: in the table's block, else in the defaults. */
static const struct node *origin(const struct draft *draft, const char *key)
{
    const struct node *own = node_get(draft->node, key);
    return own ? own : node_get(draft->defaults_node, key);
}

static void require(const struct draft *draft, const char *key)
{
    if (!origin(draft, key))
        node_error(draft->node, "%s: %s is missing; set it here or in data_diff_defaults",
                   draft->name, key);
}

static bool has_timestamp(const struct draft *draft)
{
    return !draft->is_every_table && origin(draft, "timestamp_column") &&
           !dd_text_is(dd_json_text(draft->fields, "timestamp_column"), "");
}

/* A key that means nothing without another, and the field that it sets. */
struct dependent {
    const char *key, *field;
};

static const struct dependent on_timestamp[] = {
    {.key = "frequency", .field = "frequency"},
    {.key = "timestamp_unit", .field = "timestamp_unit"},
};

static const struct dependent on_one_table[] = {
    {.key = "target_table", .field = "target_table"},
    {.key = "key_column", .field = "key_columns"},
    {.key = "timestamp_column", .field = "timestamp_column"},
};

static const struct dependent on_frequency[] = {
    {.key = "window_start", .field = "window_start_seconds"},
    {.key = "window_end", .field = "window_end_seconds"},
    {.key = "initial_full_scan", .field = "initial_full_scan"},
};

/* In the defaults such a key is meant for other tables. In the table's block it is a mistake. */
static void drop_dependents(const struct draft *draft, const struct dependent *dependents,
                            size_t count, const char *missing)
{
    for (size_t i = 0; i < count; i++) {
        const struct node *own = node_get(draft->node, dependents[i].key);
        if (own)
            node_error(own, "%s: %s needs a %s", draft->name, own->key, missing);
        dd_json_remove(draft->fields, dependents[i].field);
    }
}

/*
 * A table without windows still lags as its tap's defaults say. That is kept apart from the keys
 * that said it, which have never been part of such a table's hash.
 */
static void keep_allowance(const struct draft *draft)
{
    json_t *fields = draft->fields;
    if (node_get(draft->node, "grace"))
        return;
    const int64_t allowance = MAX(dd_json_integer(fields, "grace_seconds", 0),
                                  dd_json_integer(fields, "window_end_seconds", 0));
    if (allowance)
        dd_json_set(fields, "allowance_seconds", json_integer(allowance));
    if (!has_timestamp(draft))
        dd_json_remove(fields, "grace_seconds");
}

/* A table is compared in windows, in audits of the whole table, or in both. */
static void check_schedule(const struct draft *draft)
{
    const bool has_audits = !dd_text_is(dd_json_text(draft->fields, "audit_frequency"), "off");
    if (draft->is_every_table)
        drop_dependents(draft, on_one_table, DD_COUNT(on_one_table), "table of its own");
    /* Half a schedule is a slip, unless it is plain that audits are meant in its place. */
    const bool means_windows = origin(draft, "frequency") || !has_audits ||
                               (origin(draft, "window_start") && !origin(draft, "audit_frequency"));
    if (has_timestamp(draft) && means_windows) {
        require(draft, "frequency");
        require(draft, "window_start");
        return;
    }
    if (!has_audits) {
        node_error(
            draft->node,
            "%s: with audit_frequency off and no timestamp_column, nothing would be compared",
            draft->name);
        return;
    }
    keep_allowance(draft);
    const char *missing = draft->is_every_table ? "table of its own" : "timestamp_column";
    if (has_timestamp(draft))
        missing = "frequency";
    else
        drop_dependents(draft, on_timestamp, DD_COUNT(on_timestamp), missing);
    drop_dependents(draft, on_frequency, DD_COUNT(on_frequency), missing);
}

static void check_checks(const struct draft *draft)
{
    const json_t *checks = json_object_get(draft->fields, "checks");
    const json_t *columns = json_object_get(draft->fields, "compare_columns");
    const bool has_checksum = dd_json_contains(checks, "row_checksum");
    if (has_checksum && json_is_array(columns) && !json_array_size(columns))
        node_error(draft->node, "%s: row_checksum needs compare_columns: a list, or \"*\"",
                   draft->name);
    if (!has_checksum && !dd_json_contains(checks, "row_count"))
        node_warn(origin(draft, "checks"), "no check compares row counts or content, so the gate "
                                           "stays closed; add row_count or row_checksum");
}

static void warn_of_gap(const struct draft *draft, int64_t width, int64_t longest_gap)
{
    dd_auto_buf window = {0};
    dd_auto_buf gap = {0};
    dd_duration_format(&window, width);
    dd_duration_format(&gap, longest_gap);
    const struct node *own_frequency = node_get(draft->node, "frequency");
    node_warn(own_frequency ? own_frequency : origin(draft, "window_start"),
              "the window (%s) is narrower than the longest gap between two fires (%s), "
              "so coverage would block for ever",
              window.data, gap.data);
}

static void check_window(const struct draft *draft)
{
    const json_t *fields = draft->fields;
    const struct node *end_node = origin(draft, "window_end");
    int64_t start = dd_json_integer(fields, "window_start_seconds", -1);
    int64_t end = dd_json_integer(fields, "window_end_seconds", end_node ? -1 : 0);
    int64_t gap = dd_json_integer(fields, "longest_gap_seconds", 0);
    if (start < 0 || end < 0)
        return;
    bool blames_start = !end_node || (node_get(draft->node, "window_start") &&
                                      !node_get(draft->node, "window_end"));
    if (end >= start)
        node_error(blames_start ? origin(draft, "window_start") : end_node,
                   "window_end must be nearer the fire time than window_start");
    else if (json_object_get(fields, "frequency") && start - end < gap)
        warn_of_gap(draft, start - end, gap);
}

static json_t *transformed_columns(const struct node *table)
{
    json_t *columns = json_array();
    const struct node *list = value_list(node_get(table, "transformations"));
    node_each(list, item) {
        const char *column = value_name(value_require(value_map(item), "column"));
        if (column)
            dd_json_append(columns, dd_json_string(column));
    }
    return columns;
}

static void refuse_transformed(const struct draft *draft, const json_t *transformed,
                               const char *key, const json_t *name)
{
    if (json_is_string(name) && names_set_has(transformed, json_string_value(name)))
        node_error(origin(draft, key),
                   "%s: '%s' is under the transformations of %s, so the target's values differ",
                   key, json_string_value(name), draft->name);
}

static void apply_transformations(const struct draft *draft, const struct node *table)
{
    json_t *fields = draft->fields;
    json_auto_t *columns = transformed_columns(table);
    if (!json_array_size(columns))
        return;
    json_auto_t *transformed = names_set(columns);
    const json_t *compared = json_object_get(fields, "compare_columns");
    refuse_transformed(draft, transformed, "timestamp_column",
                       json_object_get(fields, "timestamp_column"));
    dd_json_each(json_object_get(fields, "key_columns"), name)
        refuse_transformed(draft, transformed, "key_column", name);
    dd_json_each(compared, name)
        refuse_transformed(draft, transformed, "compare_columns", name);
    dd_json_set(fields, "masked_columns", json_copy(columns));
    if (!json_is_string(compared))
        return;
    dd_json_each(json_object_get(fields, "exclude_columns"), name)
        dd_json_append(columns, json_incref(name));
    dd_json_set(fields, "exclude_columns", json_incref(columns));
}

static void set_names(json_t *fields, const struct table_context *context, const char *table)
{
    const char *renamed = dd_json_text(fields, "target_table");
    dd_json_set(fields, "target_table",
                names_as_loaded(renamed ? renamed : table, context->target_case, true));
    if (context->target_schema)
        dd_json_set(fields, "target_schema",
                    names_as_loaded(context->target_schema, context->target_case, false));
    dd_json_set_text(fields, "source_table", table);
    dd_json_set_text(fields, "source_schema", context->source_schema);
    dd_json_set_text(fields, "tap_id", context->tap_id);
    dd_json_set_text(fields, "target_id", context->target_id);
    dd_json_set(fields, "source_connection", json_sprintf("tap:%s", context->tap_id));
    dd_json_set(fields, "target_connection", json_sprintf("target:%s", context->target_id));
    if (context->source_place)
        dd_json_set_text(fields, "source_place", context->source_place);
    if (context->target_place)
        dd_json_set_text(fields, "target_place", context->target_place);
    dd_json_set(fields, "check", table_check_name(context, table));
}

static const char *or_unknown(const char *name)
{
    return name ? name : "?";
}

json_t *table_check_name(const struct table_context *context, const char *table)
{
    return json_sprintf("%s/%s/%s/%s", or_unknown(context->target_id), or_unknown(context->tap_id),
                        or_unknown(context->source_schema), or_unknown(table));
}

bool table_is_every(const struct node *table)
{
    const struct node *name = node_get(table, "table_name");
    return name && name->kind == NODE_TEXT && dd_text_is(name->text, "*");
}

void table_define(struct catalog *catalog, const struct table_context *context,
                  const struct node *table)
{
    const struct node *block = node_find(table, "data_diff");
    const struct node no_block = {.document = table->document, .line = table->line};
    const char *name = value_name(value_require(table, "table_name"));
    struct draft draft = {
        .node = block ? block : &no_block,
        .is_every_table = table_is_every(table),
        .defaults_node = context->defaults_node,
        .name = name ? name : "this table",
    };
    if (draft.node->kind != NODE_NULL && !value_map(draft.node))
        return;
    draft.fields = block_read(draft.node, context->defaults);
    block_complete(draft.fields);
    names_apply_exclusions(draft.fields);
    check_schedule(&draft);
    check_checks(&draft);
    check_window(&draft);
    apply_transformations(&draft, table);
    if (name && context->tap_id && context->target_id && context->source_schema &&
        (context->target_schema || draft.is_every_table)) {
        set_names(draft.fields, context, name);
        if (draft.is_every_table)
            dd_json_set(draft.fields, "listed_tables", json_incref(context->listed_tables));
        catalog_add(catalog, draft.fields, table);
    }
    json_decref(draft.fields);
}
