#include "ddconf/driftwatch.h"

#include "ddconf/block.h"
#include "ddconf/connection.h"
#include "ddconf/routing.h"
#include "ddconf/yaml/value.h"
#include "libcommon/core/json.h"
#include "libcommon/record/definition.h"

const struct node *driftwatch_side(const struct node *root, const char *side)
{
    return value_require(value_map(value_require(root, "connections")), side);
}

/* Spreads [[database.]schema.]table over the side's three fields. */
static void split_table(json_t *fields, enum dd_side side, enum engine engine,
                        const struct node *place)
{
    static const char *const levels[] = {"table", "schema", "database"};
    dd_auto_free char *key = dd_format("%s_table", dd_side_names[side]);
    const char *path = dd_json_text(fields, key);
    if (!path)
        return;
    json_auto_t *parts = names_split(path, engine == ENGINE_SNOWFLAKE ? CASE_UPPER : CASE_KEPT);
    size_t count = json_array_size(parts);
    if (!count || count > DD_COUNT(levels)) {
        node_error(place, "%s: expected TABLE, SCHEMA.TABLE or DATABASE.SCHEMA.TABLE", place->key);
        return;
    }
    dd_json_each(parts, part) {
        dd_auto_free char *field =
            dd_format("%s_%s", dd_side_names[side], levels[count - 1 - part_at]);
        dd_json_set(fields, field, json_incref(part));
    }
}

static void fill_defaults(json_t *fields)
{
    json_t *table = json_object_get(fields, "source_table");
    json_auto_t *defaults = json_object();
    dd_json_set(defaults, "check", json_incref(table));
    dd_json_set(defaults, "target_table", json_incref(table));
    dd_json_set_text(defaults, "source_connection", "source");
    dd_json_set_text(defaults, "target_connection", "target");
    dd_json_set_text(defaults, "compare_columns", "*");
    dd_json_set(defaults, "print_rows", json_true());
    if (json_object_update_missing(fields, defaults))
        dd_out_of_memory();
    block_complete(fields);
}

static void define(struct catalog *catalog, const struct node *comparison,
                   const enum engine *engines)
{
    json_auto_t *fields = block_read(comparison, NULL);
    const struct node *source = value_require(comparison, "source_table");
    const struct node *target = node_get(comparison, "target_table");
    if (!json_object_get(fields, "source_table"))
        return;
    fill_defaults(fields);
    names_apply_exclusions(fields);
    split_table(fields, DD_SOURCE, engines[DD_SOURCE], source);
    split_table(fields, DD_TARGET, engines[DD_TARGET], target ? target : source);
    if (dd_json_integer(fields, "grace_seconds", 0) && !node_get(comparison, "watermark_column")) {
        node_warn(node_get(comparison, "grace"), "grace has no effect without watermark_column");
        dd_json_remove(fields, "grace_seconds");
    }
    if (node_get(comparison, "timestamp_unit") && !node_get(comparison, "watermark_column"))
        node_error(node_get(comparison, "timestamp_unit"),
                   "timestamp_unit needs a watermark_column");
    catalog_add(catalog, fields, comparison);
}

static void read_connections(const struct catalog *catalog, const struct node *root,
                             enum engine *engines)
{
    struct config *config = root->document->config;
    for (enum dd_side side = DD_SOURCE; side < DD_SIDES; side++) {
        const struct node *connection = driftwatch_side(root, dd_side_names[side]);
        engines[side] = engine_of_driver(value_text(node_get(connection, "driver")));
        config->secrets = catalog->secrets;
        json_decref(connection_of_side(connection));
        config->secrets = SECRETS_NEEDED;
    }
    config->secrets = catalog->secrets;
    json_decref(routing_handlers(root, false));
    config->secrets = SECRETS_NEEDED;
}

static const char *name_of(const struct node *comparison)
{
    const struct node *name = node_get(comparison, "name");
    return value_text(name ? name : node_get(comparison, "source_table"));
}

void driftwatch_read(struct catalog *catalog, const struct node *root)
{
    if (!node_find(root, "connections") && !node_find(root, "comparisons")) {
        node_error(root, "connections and comparisons are missing; "
                         "for a PipelineWise project, give its folder");
        return;
    }
    enum engine engines[DD_SIDES];
    read_connections(catalog, root, engines);
    const struct node *comparisons = value_list(value_require(root, "comparisons"));
    json_auto_t *picked = json_array();
    node_each(comparisons, comparison) {
        const char *name = name_of(value_map(comparison));
        if (comparison->kind != NODE_MAP || !catalog_selects(catalog, name) ||
            (catalog->only && !dd_json_contains(catalog->only, name)))
            continue;
        dd_json_append(picked, dd_json_string(name));
        catalog->checked++;
        define(catalog, comparison, engines);
    }
    dd_json_each(catalog->only, name)
        if (comparisons && !dd_json_contains(picked, json_string_value(name)))
            node_error(comparisons, "--only: no comparison is named '%s'", json_string_value(name));
}
