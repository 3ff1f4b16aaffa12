#include "ddalert/alert.h"

#include <string.h>

#include "ddalert/reason.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/record/job.h"
#include "libcommon/time/duration.h"
#include "libcommon/wording/result.h"

enum {
    INCIDENT_REASON_LIMIT = 200,
    LONGEST_CHARACTER = 4,
};

static const char *const kind_names[] = {
    [ALERT_NONE] = "none",
    [ALERT_FAILURE] = "failure",
    [ALERT_ERROR] = "error",
    [ALERT_RECOVERY] = "recovery",
};

static dd_instant instant_at(const json_t *record, const char *key)
{
    dd_instant instant = DD_NO_INSTANT;
    return dd_record_instant(record, key, &instant, &(struct dd_error){0}) ? DD_NO_INSTANT
                                                                           : instant;
}

/* Text after a NUL is lost, which is better than losing it all. */
static const char *text_at(const json_t *record, const char *key)
{
    const char *text = json_string_value(json_object_get(record, key));
    return text && *text ? text : NULL;
}

/* A PASS resolves nothing unless the backend took it, and somebody was told of the failure. */
static bool is_recovery(const json_t *pass)
{
    const char *trigger = text_at(pass, "trigger");
    const bool follows_failure = dd_text_is(trigger, "RETRY") ||
                                 dd_text_is(trigger, "REMEDIATION") ||
                                 text_at(pass, "previous_status");
    return follows_failure && text_at(pass, "run_id") && !text_at(pass, "error") &&
           !dd_json_flag(pass, "unannounced");
}

/* A PENDING run may show that an earlier one's rows have all caught up. */
static enum dd_status status_of(const json_t *record)
{
    const enum dd_status status = dd_status_of(record);
    return status == DD_PENDING && text_at(record, "proven_as_of") ? DD_PASS : status;
}

static enum told told_at(const json_t *record, const char *key)
{
    if (!json_is_boolean(json_object_get(record, key)))
        return TOLD_NOTHING;
    return dd_json_flag(record, key) ? TOLD_YES : TOLD_NO;
}

static enum alert_kind kind_of(const json_t *record)
{
    if (dd_record_is(record, "error"))
        return ALERT_ERROR;
    if (dd_record_is(record, "acceptance"))
        return json_is_object(json_object_get(record, "coverage")) ? ALERT_RECOVERY : ALERT_NONE;
    if (dd_record_is(record, "gate") && dd_json_flag(record, "announced"))
        return dd_json_flag(record, "ok") ? ALERT_RECOVERY : ALERT_FAILURE;
    const enum dd_status status = status_of(record);
    if (!dd_record_is(record, "result") || status == DD_SKIPPED || status == DD_PENDING)
        return ALERT_NONE;
    if (status != DD_PASS)
        return ALERT_FAILURE;
    return is_recovery(record) ? ALERT_RECOVERY : ALERT_NONE;
}

/* The outage of a tap's source is that tap's alert too. */
static const char *tap_of(const json_t *record)
{
    static const char prefix[] = "tap:";
    const char *tap_id = text_at(record, "tap_id"), *outage = text_at(record, "outage");
    if (tap_id || !outage || strncmp(outage, prefix, strlen(prefix)) != 0)
        return tap_id;
    return outage + strlen(prefix);
}

/* A FAIL's reason holds counts and a lag, which move while the cause stays the same. */
static bool fails_as_before(const json_t *record)
{
    const char *reason = text_at(record, "reason"), *before = text_at(record, "previous_reason");
    if (!dd_text_is(text_at(record, "trigger"), "RETRY") || dd_json_flag(record, "confirming") ||
        dd_json_flag(record, "unannounced") ||
        !dd_text_is(text_at(record, "status"), text_at(record, "previous_status")))
        return false;
    return dd_status_of(record) == DD_FAIL || dd_text_is(reason, before) || (!reason && !before);
}

/* A saved alert keeps the record's names for its fields, so this reads both. */
static struct alert decode_fields(const json_t *record, enum alert_kind kind)
{
    const char *subject = text_at(record, kind == ALERT_ERROR ? "program" : "check");
    const int64_t behind = dd_json_integer(record, "behind_seconds", 0);
    return (struct alert){
        .kind = kind,
        .status = kind == ALERT_ERROR ? DD_ERROR : status_of(record),
        .subject = subject ? subject : "(unnamed)",
        .tap_id = tap_of(record),
        .run_id = text_at(record, "run_id"),
        .trigger = text_at(record, "trigger"),
        .reason = text_at(record, kind == ALERT_ERROR ? "message" : "reason"),
        .hint = text_at(record, "hint"),
        .outage = text_at(record, "outage"),
        .table = text_at(json_object_get(record, "member"), "source_table"),
        .window_start = instant_at(record, "window_start"),
        .window_end = instant_at(record, "window_end"),
        .rows = json_object_get(record, "rows"),
        .coverage = json_object_get(record, "coverage"),
        .attempt = dd_json_integer(record, "attempt", 0),
        .behind_seconds = behind <= DD_DURATION_LIMIT ? behind : 0,
        .is_audit = dd_json_flag(record, "audit"),
        .is_accepted = dd_json_flag(record, "accepted"),
        .was_failing = told_at(record, "was_failing"),
        .tap_failing = told_at(record, "tap_failing"),
    };
}

struct alert alert_decode(const json_t *record)
{
    struct alert alert = decode_fields(record, kind_of(record));
    if (dd_record_is(record, "acceptance"))
        alert.status = DD_FAIL;
    alert.is_gate = dd_record_is(record, "gate");
    if (alert.is_gate)
        alert.status = alert.kind == ALERT_RECOVERY ? DD_PASS : DD_ERROR;
    alert.is_part =
        json_object_get(record, "part_id") || json_is_object(json_object_get(record, "part"));
    alert.is_usage = alert.kind == ALERT_ERROR && dd_json_flag(record, "usage");
    alert.results = json_object_get(record, "results");
    alert.notes = json_object_get(record, "notes");
    alert.overlaps = alert.kind == ALERT_FAILURE && dd_windows_overlap(record);
    alert.is_repeat = alert.kind == ALERT_FAILURE && fails_as_before(record);
    alert.is_unconfirmed = dd_json_flag(record, "unconfirmed");
    alert.is_inspection = dd_json_flag(record, "inspect");
    alert.raised_at = dd_now() / DD_SECOND * DD_SECOND;
    return alert;
}

struct alert alert_of_reached(const char *connection)
{
    return (struct alert){
        .kind = ALERT_RECOVERY,
        .status = DD_PASS,
        .subject = connection,
        .reason = "it can be reached again",
        .outage = connection,
        .window_start = DD_NO_INSTANT,
        .window_end = DD_NO_INSTANT,
        .raised_at = dd_now() / DD_SECOND * DD_SECOND,
    };
}

struct alert alert_restore(const json_t *saved)
{
    enum alert_kind kind = ALERT_RECOVERY;
    while (kind > ALERT_NONE && !dd_text_is(text_at(saved, "alert"), kind_names[kind]))
        kind--;
    struct alert alert = decode_fields(saved, kind);
    alert.group = json_object_get(saved, "group");
    alert.is_gate = dd_json_flag(saved, "gate");
    alert.is_part = dd_json_flag(saved, "part");
    alert.overlaps = dd_json_flag(saved, "overlaps");
    alert.raised_at = instant_at(saved, "raised_at");
    return alert;
}

/* A little more is kept than is ever sent, so that the wording still sees that it must cut. */
static void save_text(json_t *saved, const char *field, const char *text)
{
    if (text)
        dd_json_set(
            saved, field,
            dd_json_bytes(text, dd_text_prefix(text, ALERT_FIELD_LIMIT + LONGEST_CHARACTER)));
}

static void save_instant(json_t *saved, const char *field, dd_instant instant)
{
    if (instant != DD_NO_INSTANT)
        dd_json_set_text(saved, field, dd_instant_text(instant).text);
}

static void save_told(json_t *saved, const char *field, enum told told)
{
    if (told != TOLD_NOTHING)
        dd_json_set(saved, field, json_boolean(told == TOLD_YES));
}

static json_t *save_rows(const json_t *rows)
{
    static const char *const counts[] = {"missing",   "extra",     "changed",
                                         "duplicate", "in_flight", "reconciled"};
    json_t *saved = json_object();
    for (size_t i = 0; i < DD_COUNT(counts); i++)
        if (dd_json_integer(rows, counts[i], 0) > 0)
            dd_json_set(saved, counts[i], json_integer(dd_json_integer(rows, counts[i], 0)));
    if (dd_json_flag(rows, "truncated"))
        dd_json_set(saved, "truncated", json_true());
    return saved;
}

static json_t *save_coverage(const json_t *coverage)
{
    json_t *saved = json_object();
    save_text(saved, "coverage_status", text_at(coverage, "coverage_status"));
    save_instant(saved, "verified_through", instant_at(coverage, "verified_through"));
    return saved;
}

/* Fields are picked one by one, so that none that holds a key can slip in. */
json_t *alert_save(const struct alert *alert)
{
    const bool is_error = alert->kind == ALERT_ERROR;
    dd_auto_buf reason = {0};
    reason_public(&reason, alert->reason, alert->results);
    json_t *saved = json_object();
    save_text(saved, "alert", kind_names[alert->kind]);
    save_instant(saved, "raised_at", alert->raised_at);
    save_text(saved, "status", dd_status_name(alert->status));
    save_text(saved, is_error ? "program" : "check", alert->subject);
    save_text(saved, is_error ? "message" : "reason", reason.data);
    save_text(saved, "hint", alert->hint);
    save_text(saved, "tap_id", alert->tap_id);
    save_text(saved, "run_id", alert->run_id);
    save_text(saved, "trigger", alert->trigger);
    save_text(saved, "outage", alert->kind == ALERT_FAILURE ? NULL : alert->outage);
    save_told(saved, "was_failing", alert->was_failing);
    save_told(saved, "tap_failing", alert->tap_failing);
    if (alert->table) {
        dd_json_set(saved, "member", json_object());
        save_text(json_object_get(saved, "member"), "source_table", alert->table);
    }
    dd_json_set(saved, "gate", json_boolean(alert->is_gate));
    dd_json_set(saved, "part", json_boolean(alert->is_part));
    save_instant(saved, "window_start", alert->window_start);
    save_instant(saved, "window_end", alert->window_end);
    dd_json_set(saved, "attempt", json_integer(alert->attempt));
    dd_json_set(saved, "behind_seconds", json_integer(alert->behind_seconds));
    dd_json_set(saved, "audit", json_boolean(alert->is_audit));
    dd_json_set(saved, "accepted", json_boolean(alert->is_accepted));
    dd_json_set(saved, "overlaps", json_boolean(alert->overlaps));
    dd_json_set(saved, "rows", save_rows(alert->rows));
    dd_json_set(saved, "coverage", save_coverage(alert->coverage));
    return saved;
}

bool alert_is_blocked(const struct alert *alert)
{
    return dd_text_is(text_at(alert->coverage, "coverage_status"), "BLOCKED");
}

void alert_incident(struct dd_buf *out, const struct alert *alert)
{
    dd_auto_buf id = {0};
    const bool is_outage = alert->outage && alert->kind != ALERT_FAILURE;
    if (is_outage)
        dd_buf_addf(&id, "data-diff/outage/%s", alert->outage);
    else
        dd_buf_addf(&id, "data-diff/%s%s", alert->subject, alert->is_gate ? "/gate" : "");
    if (alert->kind == ALERT_ERROR && alert->reason && !is_outage)
        dd_buf_addf(&id, "/%.*s", (int)dd_text_prefix(alert->reason, INCIDENT_REASON_LIMIT),
                    alert->reason);
    /* An audit that is not recorded may have an end, but it moves on from run to run. */
    const bool is_window = !alert->group && (alert->run_id || alert->window_start != DD_NO_INSTANT);
    if (is_window && alert->window_start != DD_NO_INSTANT)
        dd_buf_addf(&id, "/%s", dd_instant_text(alert->window_start).text);
    if (is_window && alert->window_end != DD_NO_INSTANT)
        dd_buf_addf(&id, "/%s", dd_instant_text(alert->window_end).text);
    dd_text_printable(out, id.data);
}

void alert_split_reason(const struct alert *alert, const char *reason, struct dd_buf *found,
                        struct dd_buf *rest)
{
    static const char lag[] = "the copy is ";
    if (reason && strncmp(reason, lag, strlen(lag)) == 0) {
        dd_buf_add_bytes(found, reason, strcspn(reason, ";"));
        reason += found->length;
        reason += strspn(reason, "; ");
    } else if (alert->status == DD_FAIL && alert->behind_seconds > 0) {
        dd_buf_add(found, lag);
        dd_duration_format(found, alert->behind_seconds);
        dd_buf_add(found, " behind");
    }
    dd_words_differing(found, alert->rows);
    if (reason && *reason)
        dd_buf_add(rest, reason);
}
