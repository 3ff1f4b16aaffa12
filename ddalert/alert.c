#include "ddalert/alert.h"

#include <string.h>

#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/record/job.h"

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

/* A PASS that was an inspection, or that the backend did not take, resolves nothing. */
static bool is_recovery(const json_t *pass)
{
    const char *trigger = text_at(pass, "trigger");
    return (dd_text_is(trigger, "RETRY") || dd_text_is(trigger, "REMEDIATION")) &&
           text_at(pass, "run_id") && !text_at(pass, "error");
}

static enum alert_kind kind_of(const json_t *record)
{
    if (dd_record_is(record, "error"))
        return ALERT_ERROR;
    if (!dd_record_is(record, "result") || dd_status_of(record) == DD_SKIPPED)
        return ALERT_NONE;
    if (dd_status_of(record) != DD_PASS)
        return ALERT_RESULT;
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

static bool fails_as_before(const json_t *record)
{
    const char *reason = text_at(record, "reason"), *before = text_at(record, "previous_reason");
    return dd_text_is(text_at(record, "trigger"), "RETRY") &&
           dd_text_is(text_at(record, "status"), text_at(record, "previous_status")) &&
           (reason ? dd_text_is(reason, before) : !before);
}

struct alert alert_decode(const json_t *record)
{
    enum alert_kind kind = kind_of(record);
    const char *subject = text_at(record, kind == ALERT_ERROR ? "program" : "check");
    return (struct alert){
        .kind = kind,
        .status = kind == ALERT_ERROR ? DD_ERROR : dd_status_of(record),
        .subject = subject ? subject : "(unnamed)",
        .tap_id = tap_of(record),
        .run_id = text_at(record, "run_id"),
        .trigger = text_at(record, "trigger"),
        .reason = text_at(record, kind == ALERT_ERROR ? "message" : "reason"),
        .hint = text_at(record, "hint"),
        .outage = text_at(record, "outage"),
        .window_start = instant_at(record, "window_start"),
        .window_end = instant_at(record, "window_end"),
        .results = json_object_get(record, "results"),
        .rows = json_object_get(record, "rows"),
        .coverage = json_object_get(record, "coverage"),
        .attempt = dd_json_integer(record, "attempt", 0),
        .is_repeat = kind == ALERT_RESULT && fails_as_before(record),
    };
}
