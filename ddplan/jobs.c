#include "ddplan/jobs.h"

#include <errno.h>
#include <string.h>
#include <sys/random.h>

#include "ddplan/ledger.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/record/job.h"
#include "libcommon/record/record.h"

static const char *const trigger_names[] = {
    [TRIGGER_SCHEDULED] = "SCHEDULED",
    [TRIGGER_RETRY] = "RETRY",
    [TRIGGER_MANUAL] = "MANUAL",
    [TRIGGER_REMEDIATION] = "REMEDIATION",
};

static int add_run_id(json_t *job, struct dd_error *err)
{
    static const size_t groups[] = {4, 2, 2, 2, 6};
    unsigned char bytes[16];
    if (getentropy(bytes, sizeof bytes))
        return dd_fail(err, "cannot make a run_id: %s", strerror(errno));
    bytes[6] = (bytes[6] & 0x0F) | 0x40; /* version 4 */
    bytes[8] = (bytes[8] & 0x3F) | 0x80; /* RFC 4122's variant */
    dd_auto_buf uuid = {0};
    for (size_t i = 0, at = 0; i < DD_COUNT(groups); at += groups[i++]) {
        dd_buf_separate(&uuid, "-");
        dd_hex_encode(&uuid, bytes + at, groups[i]);
    }
    dd_json_set_text(job, "run_id", uuid.data);
    return 0;
}

static void set_time(json_t *job, const char *key, dd_instant instant)
{
    dd_json_set_text(job, key, dd_instant_text(instant).text);
}

static int64_t attempt_number(const struct attempt *attempt)
{
    const struct known_slot *latest = attempt->follows;
    if (!latest || latest->slot.at != attempt->slot)
        return 1;
    return dd_json_integer(json_object_get(latest->item, "attempt"), "attempt", 0) + 1;
}

/* A revision's first window may reach back over all history, and then so do its later attempts. */
static bool covers_all_history(const struct revision *revision, const struct attempt *attempt)
{
    if (attempt->follows)
        return !dd_json_text(json_object_get(attempt->follows->item, "attempt"), "window_start");
    return revision->definition.initial_full_scan && revision->schedule.span_count == 0;
}

static void add_window(json_t *job, const struct revision *revision, const struct attempt *attempt)
{
    const struct dd_definition *definition = &revision->definition;
    if (covers_all_history(revision, attempt))
        dd_json_set(job, "window_start", json_null());
    else
        set_time(job, "window_start", attempt->slot - definition->window_start_seconds * DD_SECOND);
    set_time(job, "window_end", attempt->slot - definition->window_end_seconds * DD_SECOND);
}

/*
 * Tells ddprobe the latest timestamp before the cutoff that an earlier run saw on the source, and
 * that the target has not been seen to reach. If it still has not, the copy is stalled.
 */
static int add_timestamps_seen(json_t *job, const struct revision *revision, dd_instant cutoff,
                               struct dd_error *err)
{
    dd_instant latest = DD_NO_INSTANT;
    dd_json_each(json_object_get(revision->row, "source_seen"), item) {
        dd_instant seen = DD_NO_INSTANT;
        if (json_is_string(item) && dd_instant_parse(json_string_value(item), &seen, err))
            return -1;
        if (seen < cutoff && seen > latest)
            latest = seen;
    }
    if (latest == DD_NO_INSTANT || !revision->definition.detect_stall)
        return 0;
    set_time(job, "source_seen", latest);
    const char *target_seen = dd_json_text(revision->row, "target_seen");
    if (target_seen)
        dd_json_set_text(job, "target_seen", target_seen);
    return 0;
}

/* The caller frees it. NULL when the slot's latest attempt is not abandoned. */
static char *abandonment_reason(const json_t *item)
{
    const char *since = dd_json_text(item, "silent_since");
    if (!since)
        return NULL;
    return dd_format("abandoned: no sign of life from %s since %.19sZ",
                     dd_json_text(item, "claimed_by"), since);
}

static json_t *dead_claim(const json_t *item, const char *reason)
{
    json_t *claim = json_object();
    dd_json_set_text(claim, "run_id", dd_json_text(json_object_get(item, "attempt"), "run_id"));
    dd_json_set_text(claim, "silent_since", dd_json_text(item, "silent_since"));
    dd_json_set_text(claim, "reason", reason);
    return claim;
}

/* What the backend and ddalert need to know of the attempt before this one. */
static void add_predecessor(json_t *job, const struct attempt *attempt)
{
    const struct slot *slot = &attempt->follows->slot;
    const json_t *item = attempt->follows->item;
    const bool failing = slot->failing_since != DD_NO_INSTANT && !slot->running;
    dd_auto_free char *abandoned = abandonment_reason(item);
    if (abandoned)
        dd_json_set(job, "replaces", dead_claim(item, abandoned));
    if (attempt->trigger == TRIGGER_RETRY || (attempt->audit && (failing || abandoned))) {
        dd_json_set_text(job, "previous_status",
                         abandoned ? dd_status_name(DD_ERROR) : dd_json_text(item, "status"));
        dd_json_set_text(job, "previous_reason",
                         abandoned ? abandoned : dd_json_text(item, "reason"));
    }
    if (dd_json_flag(item, "unconfirmed"))
        dd_json_set(job, "confirming", json_true());
    if (failing && !dd_json_flag(item, "announced"))
        dd_json_set(job, "unannounced", json_true());
    if (attempt->trigger == TRIGGER_REMEDIATION) {
        dd_json_set_text(job, "rerun_of_run_id", dd_json_text(item, "failed_run_id"));
        dd_json_set_text(job, "remediation_reference", attempt->reference);
    }
}

static dd_instant cutoff_of(const struct revision *revision, const struct attempt *attempt)
{
    if (attempt->audit)
        return revision->schedule.now - dd_lag_allowance(&revision->definition) * DD_SECOND;
    return attempt->slot - revision->definition.window_end_seconds * DD_SECOND;
}

json_t *job_new(const struct revision *revision, const struct attempt *attempt,
                struct dd_error *err)
{
    json_auto_t *job = revision_record("job", revision->fields);
    if (add_run_id(job, err))
        return NULL;
    dd_json_set(job, "attempt", json_integer(attempt_number(attempt)));
    dd_json_set_text(job, "trigger", trigger_names[attempt->trigger]);
    set_time(job, "planned_at", revision->schedule.now);
    set_time(job, "scheduled_for", attempt->slot);
    if (attempt->audit)
        dd_json_set(job, "audit", json_true());
    else
        add_window(job, revision, attempt);
    if (attempt->follows)
        add_predecessor(job, attempt);
    if (add_timestamps_seen(job, revision, cutoff_of(revision, attempt), err))
        return NULL;
    return json_incref(job);
}

json_t *abandoned_result(const json_t *revision_fields, const json_t *item)
{
    dd_auto_free char *reason = abandonment_reason(item);
    if (!reason)
        return NULL;
    json_auto_t *job = attempt_record("job", revision_fields, json_object_get(item, "attempt"));
    json_t *result = dd_result_new(job, DD_ERROR, reason);
    dd_json_set(result, "interrupted", json_true());
    dd_json_set_text(result, "silent_since", dd_json_text(item, "silent_since"));
    return result;
}
