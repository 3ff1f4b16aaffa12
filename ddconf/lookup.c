#include "ddconf/lookup.h"

#include <string.h>

#include "ddconf/connection.h"
#include "ddconf/driftwatch.h"
#include "ddconf/folder.h"
#include "ddconf/routing.h"
#include "ddconf/yaml/file.h"
#include "ddconf/yaml/value.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"

/* config.yml, or the one file. A project may have none, which leaves the root null. */
static int load_settings(struct document *document, struct config *config)
{
    if (config->is_one_file)
        return document_load(document, config, config->path);
    return folder_load_settings(document, config) < 0 ? -1 : 0;
}

static json_t *of_backend(struct config *config)
{
    auto_document settings = {0};
    if (!config->is_one_file && load_settings(&settings, config))
        return NULL;
    const struct node *backend = node_get(&settings.root, "backend_db");
    if (backend && (backend->kind != NODE_MAP || backend->count))
        return connection_of_backend(backend);
    problems_error(
        &config->problems, config->path, 0,
        "no backend_db is configured: add one to a project's config.yml, or set DD_BACKEND");
    return NULL;
}

static bool find(struct document *document, struct config *config, enum role role, const char *id)
{
    int found = folder_find(document, config, role, id);
    if (!found)
        problems_error(&config->problems, config->path, 0,
                       "no %s has the id '%s', among the files that can be read",
                       folder_role_name(role), id);
    return found > 0;
}

static json_t *of_file(struct config *config, enum role role, const char *id)
{
    auto_document document = {0};
    return find(&document, config, role, id) ? connection_of_file(&document.root, role) : NULL;
}

static json_t *of_side(struct config *config, const char *side)
{
    auto_document document = {0};
    if (load_settings(&document, config))
        return NULL;
    return connection_of_side(driftwatch_side(&document.root, side));
}

json_t *lookup_connection(struct config *config, const char *name)
{
    if (dd_text_is(name, "backend"))
        return of_backend(config);
    if (config->is_one_file && (dd_text_is(name, "source") || dd_text_is(name, "target")))
        return of_side(config, name);
    if (!config->is_one_file && strncmp(name, "tap:", 4) == 0)
        return of_file(config, ROLE_TAP, name + 4);
    if (!config->is_one_file && strncmp(name, "target:", 7) == 0)
        return of_file(config, ROLE_TARGET, name + 7);
    /* The name goes unquoted, in case it is a URL with a password. */
    problems_error(&config->problems, config->path, 0, "no such connection; here they are named %s",
                   config->is_one_file ? "source and target" : "tap:ID, target:ID and backend");
    return NULL;
}

json_t *lookup_alert_handlers(struct config *config)
{
    auto_document settings = {0};
    if (load_settings(&settings, config))
        return NULL;
    return routing_handlers(settings.root.kind == NODE_MAP ? &settings.root : NULL, true);
}

json_t *lookup_alert_route(struct config *config, const char *tap_id)
{
    auto_document tap = {0};
    bool found = !config->is_one_file && folder_find(&tap, config, ROLE_TAP, tap_id) > 0;
    return routing_of_tap(found ? &tap.root : NULL);
}

json_t *lookup_tap(struct config *config, const char *id)
{
    auto_document tap = {0};
    if (!find(&tap, config, ROLE_TAP, id))
        return NULL;
    const char *target = value_name(value_require(&tap.root, "target"));
    json_t *facts = json_object();
    if (target)
        dd_json_set(facts, "target", json_sprintf("target:%s", target));
    const struct node *defaults = node_find(&tap.root, "data_diff_defaults");
    if (defaults)
        dd_json_set(facts, "defaults", json_array());
    node_each(defaults, member)
        dd_json_append(json_object_get(facts, "defaults"), dd_json_string(member->key));
    return facts;
}
