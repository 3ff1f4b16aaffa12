#include "ddalert/group.h"

#include "libcommon/core/json.h"
#include "libcommon/core/text.h"

enum {
    NAMES_SHOWN = 10
};

bool grouping_is_on(const char *grouping)
{
    return dd_text_is(grouping, "check") || dd_text_is(grouping, "tap");
}

char *group_subject(const struct alert *alert, const char *by)
{
    if (dd_text_is(by, "tap") && alert->tap_id)
        return dd_format("tap:%s", alert->tap_id);
    return dd_strdup(alert->subject);
}

static void add_to(json_t *object, const char *field, int64_t amount)
{
    int64_t sum = 0;
    if (__builtin_add_overflow(dd_json_integer(object, field, 0), amount, &sum))
        sum = INT64_MAX;
    dd_json_set(object, field, json_integer(sum));
}

static void copy_field(json_t *to, const json_t *from, const char *field)
{
    json_t *value = json_object_get(from, field);
    if (value)
        dd_json_set(to, field, json_incref(value));
    else
        dd_json_remove(to, field);
}

/* No start means all history, which is earlier than any; an audit has no window at all. */
static void widen_span(json_t *message, const json_t *saved)
{
    const struct alert span = alert_restore(message), added = alert_restore(saved);
    if (added.window_end == DD_NO_INSTANT)
        return;
    if (span.window_end == DD_NO_INSTANT || added.window_start < span.window_start)
        copy_field(message, saved, "window_start");
    if (added.window_end > span.window_end)
        copy_field(message, saved, "window_end");
}

static void add_rows(json_t *totals, json_t *rows)
{
    const char *field = NULL;
    json_t *count = NULL;
    json_object_foreach(rows, field, count)
        if (json_is_integer(count))
            add_to(totals, field, json_integer_value(count));
        else
            copy_field(totals, rows, field);
}

static const char *outcome_of(const struct alert *alert)
{
    if (alert->kind == ALERT_RECOVERY)
        return alert->is_accepted ? "accepted" : "recovered";
    return alert->status == DD_FAIL ? "failed" : "errors";
}

/* Drift says more than an error does, and a copy that is behind says most. */
static bool speaks_for_group(const struct alert *alert, const struct alert *so_far)
{
    if (so_far->status != DD_FAIL)
        return true;
    return alert->status == DD_FAIL && alert->behind_seconds >= so_far->behind_seconds;
}

static void add_failure(json_t *message, json_t *saved)
{
    static const char *const fields[] = {"status",         "reason", "run_id",
                                         "behind_seconds", "audit",  "member"};
    const struct alert alert = alert_restore(saved), so_far = alert_restore(message);
    if (speaks_for_group(&alert, &so_far))
        for (size_t i = 0; i < DD_COUNT(fields); i++)
            copy_field(message, saved, fields[i]);
    add_rows(json_object_get(message, "rows"), json_object_get(saved, "rows"));
    if (dd_text_is(dd_json_text(so_far.group, "by"), "check"))
        copy_field(message, saved, "coverage");
}

static json_t *new_message(const json_t *saved, const char *by, const char *subject)
{
    json_t *message = json_object(), *group = json_object();
    copy_field(message, saved, "alert");
    copy_field(message, saved, "raised_at");
    copy_field(message, saved, "tap_id");
    copy_field(message, saved, "gate");
    dd_json_set_text(message, "check", subject);
    dd_json_set_text(message, "status", dd_status_name(DD_PASS));
    dd_json_set(message, "rows", json_object());
    dd_json_set(message, "group", group);
    dd_json_set_text(group, "by", by);
    dd_json_set(group, "names", json_array());
    return message;
}

void group_add(json_t *messages, json_t *counted, json_t *saved, const char *by)
{
    const struct alert alert = alert_restore(saved);
    const bool by_tap = dd_text_is(by, "tap") && alert.tap_id;
    dd_auto_free char *subject = group_subject(&alert, by);
    dd_auto_free char *key =
        dd_format("%s %s%s", dd_json_text(saved, "alert"), subject, alert.is_gate ? "\ngate" : "");
    dd_auto_free char *member = dd_format("%s\n%s", key, alert.subject);
    if (!json_object_get(messages, key))
        dd_json_set(messages, key, new_message(saved, by_tap ? "tap" : "check", subject));
    json_t *message = json_object_get(messages, key), *group = json_object_get(message, "group");
    if (!alert.is_gate)
        add_to(group, outcome_of(&alert), 1);
    if (!json_object_get(counted, member)) {
        dd_json_set(counted, member, json_true());
        add_to(group, "checks", 1);
        if (dd_json_integer(group, "checks", 0) <= NAMES_SHOWN)
            dd_json_append(json_object_get(group, "names"), dd_json_string(alert.subject));
    }
    widen_span(message, saved);
    if (alert.kind == ALERT_FAILURE) {
        add_failure(message, saved);
        return;
    }
    dd_json_set(message, "accepted",
                json_boolean(alert.is_accepted && !json_object_get(group, "recovered")));
    copy_field(message, saved, "tap_failing");
    if (!dd_json_flag(message, "was_failing"))
        copy_field(message, saved, "was_failing");
}
