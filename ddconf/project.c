/*
 * A project folder belongs to replication first, so it may hold taps and targets that we cannot
 * read: those of other databases, and files written with Jinja statements. Such a file must not
 * stop the checks of the others. It draws a warning, its tables count as unchecked, and the
 * manifest names the tap, so that an import keeps its stored checks, with their gate closed. Every
 * other fault is an error, and then no definition is printed at all.
 */
#include "ddconf/project.h"

#include <stdlib.h>
#include <unistd.h>

#include "ddconf/connection.h"
#include "ddconf/folder.h"
#include "ddconf/glance.h"
#include "ddconf/place.h"
#include "ddconf/routing.h"
#include "ddconf/suggest.h"
#include "ddconf/tap.h"
#include "ddconf/yaml/file.h"
#include "ddconf/yaml/value.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"

struct target {
    struct document document;
    const char *id, *place;
    enum engine engine;
    bool is_used;
    int jinja_line; /* not 0: the file has a Jinja statement there, and was not parsed */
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

/* What a check needs to run is checked now, though its secrets may be out of reach. */
static void check_settings(const struct project *project, const struct node *root, enum role role)
{
    project->config->secrets = project->catalog->secrets;
    if (role == ROLE_BACKEND) {
        json_decref(connection_of_backend(node_get(root, "backend_db")));
        json_decref(routing_handlers(root, false));
    } else {
        json_decref(connection_of_file(root, role));
    }
    if (role == ROLE_TAP)
        json_decref(routing_of_tap(root));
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
        check_settings(project, &settings.root, ROLE_BACKEND);
    }
    dd_auto_free char *misnamed = dd_format("%s/config.yaml", config->folder);
    if (!loaded && access(misnamed, F_OK) == 0)
        problems_warn(&config->problems, misnamed, 0, "it is not read; name it config.yml");
    const struct node *backend = node_get(&settings.root, "backend_db");
    project->catalog->lacks_backend =
        loaded >= 0 && !(backend && backend->count) && !config_variable("DD_BACKEND");
    return loaded;
}

static void identify_target(struct project *project, struct target *target)
{
    const struct node *root = &target->document.root;
    target->engine = engine_of_file(root, ROLE_TARGET);
    target->id = value_name(target->engine == ENGINE_OTHER ? node_get(root, "id")
                                                           : value_require(root, "id"));
    target->place = place_of(root);
    claim_id(project, ROLE_TARGET, root, target->id);
}

static int load_target(struct project *project, struct target *target, const char *path)
{
    dd_auto_buf bytes = {0};
    if (file_read(project->config, path, &bytes))
        return -1;
    target->jinja_line = file_jinja_line(&bytes);
    if (!target->jinja_line)
        return document_decode(&target->document, project->config, path, &bytes);
    target->document.path = document_own(&target->document, dd_strdup(path));
    target->id = document_own(&target->document, glance_at_id(bytes.data));
    return target->id ? 0 : document_decode(&target->document, project->config, path, &bytes);
}

/* Loads the target with this id, or all of them for NULL. */
static void load_targets(struct project *project, const char *id)
{
    json_auto_t *paths = id ? NULL : folder_list(project->config, ROLE_TARGET);
    project->target_count = id ? 1 : json_array_size(paths);
    project->targets = dd_alloc(project->target_count, sizeof *project->targets);
    for (size_t i = 0; i < project->target_count; i++) {
        struct target *target = &project->targets[i];
        int status = id ? folder_find(&target->document, project->config, ROLE_TARGET, id)
                        : load_target(project, target, json_string_value(json_array_get(paths, i)));
        if (status < 0)
            project->lost_a_target = true;
        else if (!target->jinja_line)
            identify_target(project, target);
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

/* Warns that a tap's checks cannot run, because of its own type or its target's. */
static void skip_tap(struct catalog *catalog, const struct table_context *context,
                     const struct node *tap, const struct node *culprit)
{
    dd_auto_free char *why =
        engine_describe_unknown(culprit, culprit == tap ? ROLE_TAP : ROLE_TARGET);
    if (why && context->tap_id)
        node_warn(node_get(culprit, "type"), "the checks of the tap '%s' are skipped: %s",
                  context->tap_id, why);
    tap_list_unchecked(catalog, *context, tap);
    catalog_add_unread_tap(catalog, context->tap_id);
}

static void use_target(const struct project *project, struct target *target)
{
    if (target->jinja_line)
        problems_error(&project->config->problems, target->document.path, target->jinja_line,
                       JINJA_UNSUPPORTED);
    else if (!target->is_used)
        check_settings(project, &target->document.root, ROLE_TARGET);
    target->is_used = true;
}

static void read_tap(struct project *project, const struct node *root)
{
    struct catalog *catalog = project->catalog;
    const bool is_known = engine_of_file(root, ROLE_TAP) != ENGINE_OTHER;
    const bool has_checks = tap_has_checks(root);
    if (!is_known && !has_checks) {
        claim_id(project, ROLE_TAP, root, value_name(node_get(root, "id")));
        return;
    }
    const struct node *target_node = value_require(root, "target");
    struct table_context context = {.tap_id = value_name(value_require(root, "id")),
                                    .target_id = value_name(target_node)};
    claim_id(project, ROLE_TAP, root, context.tap_id);
    if (catalog->target && !dd_text_is(context.target_id, catalog->target))
        return;
    if (!is_known) {
        skip_tap(catalog, &context, root, root);
        return;
    }
    if (!project->targets)
        load_targets(project, context.target_id);
    struct target *target = find_target(project, target_node, context.target_id);
    if (has_checks && target && target->engine == ENGINE_OTHER) {
        skip_tap(catalog, &context, root, &target->document.root);
        return;
    }
    context.target_case = target ? engine_case(target->engine) : CASE_KEPT;
    context.source_place = place_of(root);
    context.target_place = target ? target->place : NULL;
    const size_t checked = catalog->checked;
    tap_define_checks(catalog, context, root);
    if (catalog->checked > checked)
        check_settings(project, root, ROLE_TAP);
    if (catalog->checked > checked && target)
        use_target(project, target);
}

/* An included file might hold checks after all, so whatever is stored for this tap is kept. */
static void skip_jinja_tap(const struct project *project, const char *path, const char *text,
                           int line)
{
    dd_auto_free char *id = glance_at_id(text);
    json_auto_t *tables = glance_at_tables(text);
    problems_warn(&project->config->problems, path, line,
                  "this tap has no checks, and is skipped: " JINJA_UNSUPPORTED);
    catalog_add_unread_tap(project->catalog, id);
    dd_json_each(tables, table)
        catalog_add_unchecked(
            project->catalog,
            table_check_name(&(struct table_context){.tap_id = id}, json_string_value(table)));
}

static void read_tap_file(struct project *project, const char *path)
{
    auto_document tap = {0};
    dd_auto_buf bytes = {0};
    if (file_read(project->config, path, &bytes))
        return;
    const int jinja_line = file_jinja_line(&bytes);
    if (!bytes.length) /* as a failed copy leaves it; commenting a tap out does retire its checks */
        catalog_add_unread_tap(project->catalog, NULL);
    if (jinja_line && !glance_finds_checks(bytes.data)) {
        skip_jinja_tap(project, path, bytes.data, jinja_line);
    } else if (document_decode(&tap, project->config, path, &bytes) == 0) {
        if (tap.root.kind == NODE_NULL)
            node_warn(&tap.root, "the file is empty");
        read_tap(project, &tap.root);
    }
}

/* Returns how many files there are. */
static size_t read_taps(struct project *project)
{
    json_auto_t *paths = folder_list(project->config, ROLE_TAP);
    load_targets(project, project->catalog->target);
    dd_json_each(paths, path)
        read_tap_file(project, json_string_value(path));
    return json_array_size(paths) + project->target_count;
}

void project_read(struct catalog *catalog, struct config *config)
{
    struct project project = {
        .catalog = catalog,
        .config = config,
        .files = {[ROLE_TAP] = json_object(), [ROLE_TARGET] = json_object()},
    };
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
