/*
 * A group is one incident, and it is over only when all of its checks are well. One run need not
 * see them all: a tap's tables may be mended days apart. So the spool keeps a mark for each check
 * that a grouped alert told of, and a group's recovery is sent once no such mark is left.
 */
#include "ddalert/group.h"

#include "ddalert/spool.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"

enum {
    NAMES_SHOWN = 10
};

bool grouping_is_on(const char *grouping)
{
    return dd_text_is(grouping, "check") || dd_text_is(grouping, "tap");
}

/* A run that is not recorded can never recover, so it opens no incident that others wait for. */
static bool leaves_check_failing(const struct alert *alert)
{
    return alert->kind == ALERT_FAILURE ? alert->run_id != NULL : alert_is_blocked(alert);
}

void group_mark_failing(const struct batch *batch, const char *grouping, const char *folder)
{
    dd_json_each(batch->alerts, saved) {
        const struct alert alert = alert_restore(saved);
        if (grouping_is_on(grouping) && leaves_check_failing(&alert))
            spool_mark(folder, MARK_FAILING, alert.tap_id, alert.subject);
        else if (alert.kind == ALERT_RECOVERY)
            spool_unmark(folder, MARK_FAILING, alert.tap_id, alert.subject);
    }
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
    static const char *const fields[] = {"status", "reason", "run_id", "behind_seconds", "audit"};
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
    dd_json_set_text(message, "check", subject);
    dd_json_set_text(message, "status", dd_status_name(DD_PASS));
    dd_json_set(message, "rows", json_object());
    dd_json_set(message, "group", group);
    dd_json_set_text(group, "by", by);
    dd_json_set(group, "names", json_array());
    return message;
}

/* `counted` has each check that has been counted in a message. */
static void add_to_group(json_t *messages, json_t *counted, json_t *saved, const char *grouping)
{
    const struct alert alert = alert_restore(saved);
    const bool by_tap = dd_text_is(grouping, "tap") && alert.tap_id;
    dd_auto_free char *subject =
        by_tap ? dd_format("tap:%s", alert.tap_id) : dd_strdup(alert.subject);
    dd_auto_free char *key = dd_format("%s %s", dd_json_text(saved, "alert"), subject);
    dd_auto_free char *member = dd_format("%s\n%s", key, alert.subject);
    if (!json_object_get(messages, key))
        dd_json_set(messages, key, new_message(saved, by_tap ? "tap" : "check", subject));
    json_t *message = json_object_get(messages, key), *group = json_object_get(message, "group");
    add_to(group, outcome_of(&alert), 1);
    if (!json_object_get(counted, member)) {
        dd_json_set(counted, member, json_true());
        add_to(group, "checks", 1);
        if (dd_json_integer(group, "checks", 0) <= NAMES_SHOWN)
            dd_json_append(json_object_get(group, "names"), dd_json_string(alert.subject));
    }
    widen_span(message, saved);
    if (alert.kind == ALERT_FAILURE)
        add_failure(message, saved);
    else
        dd_json_set(message, "accepted", json_boolean(!json_object_get(group, "recovered")));
}

/* The batch is asked as well as the marks, in case the spool cannot be written. */
static bool is_still_failing(const struct batch *batch, const char *folder, const json_t *message)
{
    const struct alert recovery = alert_restore(message);
    const bool by_tap = dd_text_is(dd_json_text(recovery.group, "by"), "tap");
    json_auto_t *failing = json_object();
    dd_json_each(batch->alerts, saved) {
        const char *check = dd_json_text(saved, "check");
        if (!check || (by_tap ? !dd_text_is(dd_json_text(saved, "tap_id"), recovery.tap_id)
                              : !dd_text_is(check, recovery.subject)))
            continue;
        const struct alert alert = alert_restore(saved);
        if (leaves_check_failing(&alert))
            dd_json_set(failing, check, json_true());
        else if (alert.kind == ALERT_RECOVERY)
            dd_json_remove(failing, check);
    }
    return json_object_size(failing) ||
           spool_has_mark(folder, MARK_FAILING, recovery.tap_id, by_tap ? NULL : recovery.subject);
}

json_t *group_messages(const struct batch *batch, const char *folder)
{
    json_t *messages = json_object();
    json_auto_t *recoveries = json_object();
    json_auto_t *counted = json_object();
    dd_json_each(batch->alerts, saved) {
        const enum alert_kind kind = alert_restore(saved).kind;
        dd_auto_free char *place = dd_format("%zu", saved_at);
        if (kind == ALERT_NONE)
            continue;
        if (kind == ALERT_ERROR || !grouping_is_on(batch->grouping))
            dd_json_set(messages, place, json_incref(saved));
        else
            add_to_group(kind == ALERT_RECOVERY ? recoveries : messages, counted, saved,
                         batch->grouping);
    }
    const char *key = NULL;
    json_t *recovery = NULL;
    json_object_foreach(recoveries, key, recovery)
        if (!is_still_failing(batch, folder, recovery))
            dd_json_set(messages, key, json_incref(recovery));
    return messages;
}
