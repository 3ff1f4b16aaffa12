#include "ddprobe/output/losses.h"

#include <string.h>

#include "libcommon/core/json.h"
#include "libcommon/wording/result.h"
#include "libcommon/wording/words.h"

/* By their types alone: a reason goes to the backend and to alerts, and a default may be a value.
 */
static void add_tally(struct dd_buf *out, const json_t *findings)
{
    json_auto_t *counts = json_object();
    dd_json_each(findings, finding) {
        dd_auto_free char *what =
            dd_format("%s %s", dd_json_text(finding, "type"), dd_json_text(finding, "change"));
        if (dd_status_of(finding) != DD_PASS)
            dd_json_set(counts, what, json_integer(dd_json_integer(counts, what, 0) + 1));
    }
    const char *what = NULL;
    json_t *count = NULL;
    json_object_foreach(counts, what, count)
        dd_words_tally(out, json_integer_value(count), what);
}

static json_t *check_record(enum dd_status status, const char *why)
{
    json_t *check = json_pack("{s:s, s:s, s:n, s:n, s:f, s:f}", "type",
                              dd_check_names[DD_CHECK_STRUCTURE], "status", dd_status_name(status),
                              "source", "target", "source_seconds", 0.0, "target_seconds", 0.0);
    if (!check)
        dd_out_of_memory();
    dd_json_set_text(check, "error", status == DD_ERROR ? why : NULL);
    if (status == DD_FAIL)
        dd_json_set_text(check, "note", why);
    return check;
}

void result_add_losses(json_t *result, const struct losses *losses)
{
    const struct dd_error *failure = &losses->failure;
    const int64_t lost = losses_count(losses);
    enum dd_status status = lost ? DD_FAIL : DD_PASS;
    dd_auto_buf why = {0};
    if (failure->exit) {
        status = DD_ERROR;
        dd_buf_addf(&why, "%s%s%s", failure->message, *failure->hint ? "; " : "", failure->hint);
    } else {
        add_tally(&why, losses->findings);
    }

    json_t *checks = json_array();
    dd_json_each(json_object_get(result, "results"), check)
        if (check != dd_result_check(result, DD_CHECK_STRUCTURE))
            dd_json_append(checks, json_incref(check));
    dd_json_append(checks, check_record(status, why.data));
    dd_json_set(result, "results", checks);
    dd_json_set(result, "lost", json_integer(lost));
    if (status == DD_PASS)
        return;

    const enum dd_status before = dd_status_of(result);
    const char *reason =
        before == DD_FAIL || before == DD_ERROR ? dd_json_text(result, "reason") : NULL;
    dd_auto_free char *both =
        dd_format("%s%sstructure: %s", reason ? reason : "", reason ? "; " : "", why.data);
    if (!reason || !strstr(reason, dd_buf_text(&why)))
        dd_json_set_text(result, "reason", both);
    dd_json_remove(result, "partial");
    if (before != DD_ERROR)
        dd_json_set_text(result, "status", dd_status_name(status));
    if (*failure->outage)
        dd_json_set_text(result, "outage", failure->outage);
}

void losses_place(const struct losses *losses, const json_t *record)
{
    static const char *const fields[] = {"check",        "schema_run",    "source_schema",
                                         "source_table", "target_schema", "target_table"};
    dd_json_each(losses->findings, finding)
        for (size_t i = 0; i < DD_COUNT(fields); i++)
            if (dd_json_text(record, fields[i]))
                dd_json_set_text(finding, fields[i], dd_json_text(record, fields[i]));
}
