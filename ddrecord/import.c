#include "ddrecord/import.h"

#include <inttypes.h>

#include "ddrecord/migrate.h"
#include "ddrecord/project.h"
#include "libcommon/backend/backend.h"
#include "libcommon/core/json.h"
#include "libcommon/core/program.h"
#include "libcommon/record/output.h"
#include "libcommon/record/record.h"

static int gather(json_t *record, void *project, struct dd_error *err)
{
    if (dd_record_is(record, "definition") || dd_record_is(record, "manifest"))
        return project_add(project, record, err);
    dd_exit_raise(dd_record_exit(record));
    if (!dd_output_is_text())
        dd_emit(record);
    return 0;
}

static void warn_if_blocked(const json_t *retired)
{
    if (!dd_json_flag(retired, "blocked"))
        return;
    const char *consequence =
        dd_json_flag(retired, "inherited")
            ? "the check stays BLOCKED until those failures are resolved or an audit passes"
            : "its gaps stay unverified";
    dd_say("warning: %s: revision %" PRId64 " was %s while BLOCKED; %s",
           dd_json_text(retired, "check"), dd_json_integer(retired, "revision", 0),
           dd_json_flag(retired, "superseded") ? "superseded" : "deactivated", consequence);
}

static void add_total(json_t *record, struct dd_buf *line, const char *name, int64_t count)
{
    dd_json_set(record, name, json_integer(count));
    dd_buf_separate(line, ", ");
    dd_buf_addf(line, "%" PRId64 " %s", count, name);
}

static void report(const json_t *changes, int64_t total)
{
    const int64_t added = dd_json_integer(changes, "added", 0);
    const int64_t adjusted = dd_json_integer(changes, "adjusted", 0);
    int64_t revised = 0, deactivated = 0;
    dd_json_each(json_object_get(changes, "retired"), retired) {
        if (dd_json_flag(retired, "superseded"))
            revised++;
        else
            deactivated++;
        warn_if_blocked(retired);
    }
    json_auto_t *record = dd_record_new("import");
    dd_auto_buf line = {0};
    add_total(record, &line, "created", added - revised);
    add_total(record, &line, "revised", revised);
    add_total(record, &line, "unchanged", total - added);
    add_total(record, &line, "deactivated", deactivated);
    dd_json_set(record, "adjusted", json_integer(adjusted));
    if (adjusted)
        dd_buf_addf(&line, "; %" PRId64 " kept the revision, with new operating settings",
                    adjusted);
    dd_buf_add_char(&line, '\n');
    if (dd_output_is_text())
        dd_write(line.data, line.length);
    else
        dd_emit(record);
}

static int apply(const struct project *project, const char *config, struct dd_error *err)
{
    json_auto_t *settings = dd_backend_settings(config, err);
    if (!settings || migrate_backend(settings, err))
        return -1;
    json_auto_t *argument = json_object();
    dd_json_set(argument, "checks", json_incref(project->checks));
    dd_json_set(argument, "scope", json_incref(json_object_get(project->manifest, "scope")));
    static const char *const lists[] = {"unread_taps", "unread_checks"};
    for (size_t i = 0; i < DD_COUNT(lists); i++)
        if (json_object_get(project->manifest, lists[i]))
            dd_json_set(argument, lists[i],
                        json_incref(json_object_get(project->manifest, lists[i])));
    dd_auto_backend backend = dd_backend_new(settings, err);
    json_auto_t *rows =
        backend ? dd_backend_call(backend, DD_BULK, "SELECT dd_import($1)", argument, err) : NULL;
    if (!rows)
        return -1;
    report(json_array_get(rows, 0), (int64_t)json_object_size(project->checks));
    return 0;
}

int import_project(struct dd_input *input, const char *config, struct dd_error *err)
{
    struct project DD_CLEANUP(project_free) project = {0};
    dd_input_each(input, gather, &project);
    if (dd_exit_status() >= DD_EXIT_ERROR) {
        dd_say("nothing was imported, because of the errors before");
        return 0;
    }
    if (project_check(&project, err))
        return dd_wrap(err, "nothing was imported");
    if (json_is_false(json_object_get(project.manifest, "backend")) && !dd_backend_url()) {
        dd_say("warning: nothing was imported, since the project has no backend_db");
        return 0;
    }
    return apply(&project, config, err);
}
