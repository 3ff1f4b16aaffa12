#include "ddconf/tap.h"

#include "ddconf/block.h"
#include "ddconf/suggest.h"
#include "ddconf/yaml/value.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"

bool tap_has_checks(const struct node *node)
{
    node_each(node, member)
        if (dd_text_is(member->key, "data_diff") || table_is_every(member) ||
            tap_has_checks(member))
            return true;
    return false;
}

/* A block in the wrong place would otherwise pass for one of replication's keys. */
static void warn_if_misplaced(const struct node *map, const char *key, const char *home)
{
    const struct node *misplaced = node_find(map, key);
    if (misplaced)
        node_warn(misplaced, "%s is ignored here; it belongs to a %s", key, home);
}

/* A name that only labels an unchecked table. It is replication's, so a bad one is no error. */
static const char *label_at(const struct node *map, const char *key)
{
    const struct node *node = node_get(map, key);
    if (!node || node->kind != NODE_TEXT)
        return NULL;
    struct problems *problems = &node->document->config->problems;
    const struct problems before = *problems;
    const char *label = value_name(node);
    problems_rewind(problems, &before);
    return label;
}

static bool is_checked(const struct node *table)
{
    return node_find(table, "data_diff") || table_is_every(table);
}

/* A schema may have several entries. A name that is not known would be compared by "*" too. */
static json_t *listed_tables(const struct node *root, const char *source_schema)
{
    json_t *names = json_array();
    const struct node *schemas = node_get(root, "schemas");
    node_each(schemas, schema) {
        if (!dd_text_is(label_at(schema, "source_schema"), source_schema))
            continue;
        const struct node *tables = node_get(schema, "tables");
        node_each(tables, table) {
            const char *name =
                table_is_every(table) ? NULL : value_name(node_get(table, "table_name"));
            if (name)
                dd_json_append(names, dd_json_string(name));
        }
    }
    return names;
}

static void read_table(struct catalog *catalog, const struct table_context *context,
                       const struct node *table)
{
    suggest_near_miss(table, "data_diff");
    if (!is_checked(table)) {
        catalog_add_unchecked(catalog, table_check_name(context, label_at(table, "table_name")));
        return;
    }
    json_auto_t *name = table_check_name(context, value_name(node_get(table, "table_name")));
    if (!catalog_selects(catalog, json_string_value(name)))
        return;
    catalog->checked++;
    catalog->whole_schemas += table_is_every(table);
    table_define(catalog, context, table);
}

static void read_schema(struct catalog *catalog, struct table_context context,
                        const struct node *schema)
{
    const struct node *fallback = node_get(&schema->document->root, "default_target_schema");
    const struct node *tables = value_list(node_get(schema, "tables"));
    bool has_every = false, has_named = false;
    node_each(tables, table) {
        has_every = has_every || table_is_every(table);
        has_named = has_named || (is_checked(table) && !table_is_every(table));
    }
    if (has_every || has_named) {
        const struct node *target = node_get(schema, "target_schema");
        if (!target)
            target = fallback;
        if (!target && has_named)
            target = value_require(schema, "target_schema");
        context.source_schema = value_name(value_require(schema, "source_schema"));
        context.target_schema = value_name(target);
    } else {
        context.source_schema = label_at(schema, "source_schema");
    }
    json_auto_t *listed =
        has_every ? listed_tables(&schema->document->root, context.source_schema) : NULL;
    context.listed_tables = listed;
    suggest_near_miss(schema, "tables");
    warn_if_misplaced(schema, "data_diff", "table");
    warn_if_misplaced(schema, "data_diff_defaults", "tap");
    node_each(tables, table)
        if (value_map(table))
            read_table(catalog, &context, table);
}

void tap_define_checks(struct catalog *catalog, struct table_context context,
                       const struct node *root)
{
    context.defaults_node = value_map(node_get(root, "data_diff_defaults"));
    json_auto_t *defaults = block_read(context.defaults_node, NULL);
    context.defaults = defaults;
    suggest_near_miss(root, "data_diff_defaults");
    suggest_near_miss(root, "schemas");
    warn_if_misplaced(root, "data_diff", "table");
    const struct node *schemas = value_list(node_get(root, "schemas"));
    node_each(schemas, schema)
        if (value_map(schema))
            read_schema(catalog, context, schema);
}

void tap_list_unchecked(struct catalog *catalog, struct table_context context,
                        const struct node *root)
{
    const struct node *schemas = node_get(root, "schemas");
    node_each(schemas, schema) {
        const struct node *tables = node_get(schema, "tables");
        context.source_schema = label_at(schema, "source_schema");
        node_each(tables, table) {
            json_t *name = table_check_name(&context, label_at(table, "table_name"));
            if (is_checked(table))
                catalog_add_unread_check(catalog, json_incref(name));
            catalog_add_unchecked(catalog, name);
        }
    }
}
