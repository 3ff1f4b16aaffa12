#include "ddrecord/project.h"

#include <inttypes.h>

#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/record/definition.h"
#include "libcommon/record/record.h"
#include "libcommon/time/cron.h"

/* Room for what ddplan and ddpreflight add to a definition. */
enum {
    JOB_FIELDS_SIZE = 2000
};

static int check_schedule(const struct dd_definition *definition, struct dd_error *err)
{
    struct dd_cron cron = {0};
    const bool scheduled = definition->frequency || !definition->audits_off;
    if (!scheduled || !definition->tap_id || !definition->target_id) {
        dd_hint(err, "run a one-file config with 'ddrun -C FILE'");
        return dd_refuse(err, "a definition with no schedule, tap or target cannot be imported");
    }
    if (definition->audit_frequency && dd_cron_parse(definition->audit_frequency, &cron, err))
        return dd_wrap(err, "audit_frequency");
    if (!definition->frequency)
        return 0;
    if (!definition->timestamp_column ||
        definition->window_start_seconds <= definition->window_end_seconds)
        return dd_refuse(err, "it needs a timestamp column and a window that is not empty");
    return dd_cron_parse(definition->frequency, &cron, err);
}

static int add_definition(struct project *project, const json_t *record, struct dd_error *err)
{
    struct dd_definition definition = {0};
    const char *hash = dd_json_text(record, "config_hash");
    if (dd_definition_decode(record, &definition, err) || check_schedule(&definition, err))
        return -1;
    if (!hash)
        return dd_refuse(err, "the record has no config_hash");
    if (json_object_get(project->checks, definition.check))
        return dd_refuse(err, "it is defined twice");
    json_t *check = json_object();
    dd_json_set_text(check, "config_hash", hash);
    dd_json_set(check, "definition", dd_definition_extract(record));
    dd_json_set(check, "operating", dd_definition_extract_operating(record));
    dd_json_set(project->checks, definition.check, check);
    if (json_dumpb(check, NULL, 0, JSON_COMPACT) > DD_JOB_LIMIT - JOB_FIELDS_SIZE)
        return dd_refuse(err, "its jobs would be over the limit of 120 kB");
    return 0;
}

int project_add(struct project *project, json_t *record, struct dd_error *err)
{
    if (project->manifest)
        return dd_fail(err, "the input goes on after its manifest");
    if (!project->checks)
        project->checks = json_object();
    if (dd_record_is(record, "manifest")) {
        project->manifest = json_incref(record);
        return 0;
    }
    const char *name = dd_json_text(record, "check");
    return add_definition(project, record, err) ? dd_wrap(err, "%s", name ? name : "a definition")
                                                : 0;
}

/* A scope that was misread would deactivate checks that it never meant to cover. */
static bool is_scope(const json_t *scope)
{
    size_t known = (dd_json_text(scope, "tap") != NULL) + (dd_json_text(scope, "target") != NULL);
    return json_is_object(scope) && json_object_size(scope) == known;
}

static bool is_within(const json_t *scope, const json_t *definition)
{
    const char *tap = dd_json_text(scope, "tap"), *target = dd_json_text(scope, "target");
    return (!tap || dd_text_is(dd_json_text(definition, "tap_id"), tap)) &&
           (!target || dd_text_is(dd_json_text(definition, "target_id"), target));
}

int project_check(const struct project *project, struct dd_error *err)
{
    const json_t *scope = json_object_get(project->manifest, "scope");
    const json_t *unread_taps = json_object_get(project->manifest, "unread_taps");
    int64_t promised = dd_json_integer(project->manifest, "definitions", -1);
    if (!project->manifest)
        return dd_fail(err, "the input ended without ddconf's manifest");
    if (json_is_false(json_object_get(project->manifest, "importable")))
        return dd_refuse(err, "a one-file config, or a selection by --check, cannot be imported");
    if (promised != (int64_t)json_object_size(project->checks))
        return dd_fail(err, "the manifest counts %" PRId64 " definitions, but %zu came", promised,
                       json_object_size(project->checks));
    if (!is_scope(scope))
        return dd_fail(err,
                       "the manifest's scope must be an object with at most a tap and a target");
    if (unread_taps && !json_is_array(unread_taps))
        return dd_fail(err, "the manifest's unread_taps must be a list");
    const char *name = NULL;
    json_t *check = NULL;
    json_object_foreach(project->checks, name, check)
        if (!is_within(scope, json_object_get(check, "definition")))
            return dd_fail(err, "%s is outside the manifest's scope", name);
    return 0;
}

void project_free(struct project *project)
{
    json_decref(project->checks);
    json_decref(project->manifest);
}
