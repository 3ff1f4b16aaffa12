#include "ddplan/local.h"

#include <stdlib.h>
#include <string.h>

#include "libcommon/backend/backlog.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/record/definition.h"
#include "libcommon/record/output.h"
#include "libcommon/record/record.h"
#include "libcommon/settings/ask.h"

static void add_waiting_failures(json_t *objections, const char *config)
{
    struct dd_error err = {0};
    dd_auto_free char *folder = dd_backlog_locate(config);
    json_auto_t *paths = dd_spool_list(folder, &err);
    dd_json_each(paths, path) {
        dd_auto_spool_file file = {.fd = -1};
        json_auto_t *lines = dd_spool_load(&file, json_string_value(path), &err);
        const json_t *result = json_array_get(lines, 0);
        if (!dd_json_text(result, "check") || dd_status_of(result) != DD_FAIL)
            continue;
        dd_auto_free char *reason = dd_format("FAIL in run %s, which waits to be stored",
                                              dd_json_text_or(result, "run_id", "?"));
        dd_json_set_text(objections, dd_json_text(result, "check"), reason);
    }
    if (err.exit)
        dd_report(&err);
}

/* `imported` maps each check whose tap the last import could read to its definition. */
static void add_change(json_t *objections, const json_t *record, const json_t *imported)
{
    dd_json_each(json_object_get(record, "unread_checks"), name)
        if (json_object_get(imported, json_string_value(name)))
            dd_json_set_text(objections, json_string_value(name),
                             "its tap's file can no longer be read; 'ddconf --validate' says why");

    const char *check = dd_json_text(record, "check");
    for (enum dd_side side = 0; check && side < DD_SIDES; side++) {
        dd_auto_free char *key = dd_format("%s_place", dd_side_names[side]);
        const char *before = dd_json_text(json_object_get(imported, check), key);
        if (!before || dd_text_is(before, dd_json_text_or(record, key, before)))
            continue;
        dd_auto_free char *reason = dd_format(
            "the config now points the %s at another database; run 'ddconf | ddrecord import'",
            dd_side_names[side]);
        dd_json_set_text(objections, check, reason);
    }
}

/* A host that only watches the gate may lack the taps' files or secrets, which is no objection. */
static void add_changes(json_t *objections, const char *config, const json_t *gates)
{
    dd_auto_buf lines = {0};
    if ((!config && !getenv("DD_CONFIG")) ||
        dd_ask_definitions(config, &lines, &(struct dd_error){0}))
        return;
    json_auto_t *imported = json_object();
    dd_json_each(gates, gate) {
        const json_t *coverage = json_object_get(gate, "coverage");
        if (!dd_json_flag(coverage, "unread"))
            dd_json_set(imported, dd_json_text(coverage, "full_check_name"),
                        json_incref(json_object_get(gate, "definition")));
    }
    for (const char *line = dd_buf_text(&lines); *line; line += *line == '\n') {
        const size_t length = strcspn(line, "\n");
        json_auto_t *record = json_loadb(line, length, 0, NULL);
        add_change(objections, record, imported);
        line += length;
    }
}

json_t *local_objections(const char *config, const json_t *gates)
{
    json_t *objections = json_object();
    add_changes(objections, config, gates);
    add_waiting_failures(objections, config);
    return objections;
}
