#include "ddconf/project.h"

#include <stdlib.h>
#include <unistd.h>

#include "ddconf/block.h"
#include "ddconf/connection.h"
#include "ddconf/folder.h"
#include "ddconf/routing.h"
#include "ddconf/suggest.h"
#include "ddconf/table.h"
#include "ddconf/yaml/file.h"
#include "ddconf/yaml/value.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"

struct target {
    struct document document;
    const char *id;
    enum engine engine;
    bool is_used;
};

struct project {
    struct catalog *catalog;
    struct config *config;
    struct target *targets;
    size_t target_count;
    bool lost_a_target;             /* so a tap's unknown target may be no mistake */
    json_t *files[ROLE_TARGET + 1]; /* by id */
};

static void claim_id(struct project *project, enum role role, const struct node *root,
                     const char *id)
{
    const char *rival = id ? dd_json_text(project->files[role], id) : NULL;
    if (rival)
        node_error(node_get(root, "id"), "duplicate id: the %s '%s' is also in %s",
                   folder_role_name(role), id, rival);
    else if (id)
        dd_json_set_text(project->files[role], id, root->document->path);
}

/* What a check needs to run is looked over now, though its secrets may be out of reach. */
static void look_over(const struct project *project, const struct node *root, enum role role)
{
    project->config->secrets = project->catalog->secrets;
    json_decref(role == ROLE_BACKEND ? connection_of_backend(node_get(root, "backend_db"))
                                     : connection_of_file(root, role));
    if (role != ROLE_TARGET)
        json_decref(role == ROLE_TAP ? routing_of_tap(root) : routing_handlers(root, false));
    project->config->secrets = SECRETS_NEEDED;
}

/* Returns whether there is a config.yml. */
static bool read_settings(const struct project *project)
{
    struct config *config = project->config;
    auto_document settings = {0};
    int loaded = folder_load_settings(&settings, config);
    if (loaded > 0) {
        suggest_near_miss(&settings.root, "backend_db");
        look_over(project, &settings.root, ROLE_BACKEND);
    }
    dd_auto_free char *misnamed = dd_format("%s/config.yaml", config->folder);
    if (!loaded && access(misnamed, F_OK) == 0)
        problems_warn(&config->problems, misnamed, 0, "it is not read; name it config.yml");
    const struct node *backend = node_get(&settings.root, "backend_db");
    project->catalog->lacks_backend =
        loaded >= 0 && !(backend && backend->count) && !config_variable("DD_BACKEND");
    return loaded;
}

static void admit_target(struct project *project, struct target *target)
{
    const struct node *root = &target->document.root;
    target->engine = engine_of_type(root, ROLE_TARGET);
    target->id = value_name(target->engine == ENGINE_OTHER ? node_get(root, "id")
                                                           : value_require(root, "id"));
    claim_id(project, ROLE_TARGET, root, target->id);
}

/* Loads the target with this id, or all of them for NULL. */
static void load_targets(struct project *project, const char *id)
{
    json_auto_t *paths = id ? NULL : folder_list(project->config, ROLE_TARGET);
    project->target_count = id ? 1 : json_array_size(paths);
    project->targets = dd_alloc(project->target_count, sizeof *project->targets);
    for (size_t i = 0; i < project->target_count; i++) {
        struct document *document = &project->targets[i].document;
        int status = id ? folder_find(document, project->config, ROLE_TARGET, id)
                        : document_load(document, project->config,
                                        json_string_value(json_array_get(paths, i)));
        if (status < 0)
            project->lost_a_target = true;
        else
            admit_target(project, &project->targets[i]);
    }
}

static struct target *find_target(const struct project *project, const struct node *place,
                                  const char *id)
{
    for (size_t i = 0; i < project->target_count; i++)
        if (dd_text_is(project->targets[i].id, id))
            return &project->targets[i];
    dd_auto_free const char **known = dd_alloc(project->target_count, sizeof *known);
    size_t count = 0;
    for (size_t i = 0; i < project->target_count; i++)
        if (project->targets[i].id)
            known[count++] = project->targets[i].id;
    if (id && !project->lost_a_target)
        suggest_error(place, "target", id, known, count);
    return NULL;
}

static bool holds_checks(const struct node *node)
{
    node_each(node, member)
        if (dd_text_is(member->key, "data_diff") || holds_checks(member))
            return true;
    return false;
}

/* A block in the wrong place would otherwise pass for one of replication's keys. */
static void warn_of_strays(const struct node *map, const char *key, const char *home)
{
    const struct node *stray = node_find(map, key);
    if (stray)
        node_warn(stray, "%s is ignored here; it belongs to a %s", key, home);
}

static void read_schema(struct catalog *catalog, struct table_context context,
                        const struct node *schema)
{
    const struct node *fallback = node_get(&schema->document->root, "default_target_schema");
    const struct node *tables = value_list(node_get(schema, "tables"));
    if (holds_checks(tables)) {
        context.source_schema = value_name(value_require(schema, "source_schema"));
        context.target_schema = value_name(fallback && !node_get(schema, "target_schema")
                                               ? fallback
                                               : value_require(schema, "target_schema"));
    }
    suggest_near_miss(schema, "tables");
    warn_of_strays(schema, "data_diff", "table");
    warn_of_strays(schema, "data_diff_defaults", "tap");
    node_each(tables, table) {
        suggest_near_miss(value_map(table), "data_diff");
        if (node_find(table, "data_diff")) {
            catalog->checked++;
            table_define(catalog, &context, table);
        } else if (table->kind == NODE_MAP) {
            catalog->unchecked++;
        }
    }
}

static void read_schemas(struct catalog *catalog, struct table_context context,
                         const struct node *root)
{
    context.defaults_node = value_map(node_get(root, "data_diff_defaults"));
    json_auto_t *defaults = block_read(context.defaults_node, NULL);
    context.defaults = defaults;
    suggest_near_miss(root, "data_diff_defaults");
    suggest_near_miss(root, "schemas");
    warn_of_strays(root, "data_diff", "table");
    const struct node *schemas = value_list(node_get(root, "schemas"));
    node_each(schemas, schema)
        if (value_map(schema))
            read_schema(catalog, context, schema);
}

static void read_tap(struct project *project, const struct node *root)
{
    struct catalog *catalog = project->catalog;
    if (engine_of_type(root, ROLE_TAP) == ENGINE_OTHER && !holds_checks(root)) {
        claim_id(project, ROLE_TAP, root, value_name(node_get(root, "id")));
        return;
    }
    const struct node *target_node = value_require(root, "target");
    struct table_context context = {.tap_id = value_name(value_require(root, "id")),
                                    .target_id = value_name(target_node)};
    claim_id(project, ROLE_TAP, root, context.tap_id);
    if (catalog->target && !dd_text_is(context.target_id, catalog->target))
        return;
    if (!project->targets)
        load_targets(project, context.target_id);
    struct target *target = find_target(project, target_node, context.target_id);
    context.target_case = target ? engine_case(target->engine) : CASE_KEPT;
    size_t checked = catalog->checked;
    read_schemas(catalog, context, root);
    if (catalog->checked == checked)
        return;
    look_over(project, root, ROLE_TAP);
    if (target && !target->is_used) {
        target->is_used = true;
        look_over(project, &target->document.root, ROLE_TARGET);
    }
}

/* Returns how many files there are. */
static size_t read_taps(struct project *project)
{
    json_auto_t *paths = folder_list(project->config, ROLE_TAP);
    load_targets(project, project->catalog->target);
    dd_json_each(paths, path) {
        auto_document tap = {0};
        if (document_load(&tap, project->config, json_string_value(path)))
            continue;
        if (tap.root.kind == NODE_NULL)
            node_warn(&tap.root, "the file is empty");
        read_tap(project, &tap.root);
    }
    return json_array_size(paths) + project->target_count;
}

void project_read(struct catalog *catalog, struct config *config)
{
    struct project project = {catalog, config, .files = {json_object(), json_object()}};
    bool has_settings = read_settings(&project);
    auto_document tap = {0};
    if (catalog->tap && folder_find(&tap, config, ROLE_TAP, catalog->tap) > 0)
        read_tap(&project, &tap.root);
    if (!catalog->tap && !read_taps(&project) && !has_settings)
        problems_error(&config->problems, config->folder, 0,
                       "not a project: it has no config.yml, tap_*.yml or target_*.yml");
    else if (catalog->lacks_backend)
        problems_warn(&config->problems, config->folder, 0,
                      "config.yml gives no backend_db, so nothing can be scheduled");
    for (size_t i = 0; i < project.target_count; i++)
        document_free(&project.targets[i].document);
    free(project.targets);
    json_decref(project.files[ROLE_TAP]);
    json_decref(project.files[ROLE_TARGET]);
}
