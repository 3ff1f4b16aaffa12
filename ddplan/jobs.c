#include "ddplan/jobs.h"

#include "ddplan/ledger.h"
#include "libcommon/backend/attempt.h"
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

static void set_time(json_t *job, const char *key, dd_instant instant)
{
    dd_json_set_text(job, key, dd_instant_text(instant).text);
}

static int64_t attempt_number(const struct attempt *attempt)
{
    const struct slot *latest = attempt->follows;
    if (!latest || latest->at != attempt->slot)
        return 1;
    return dd_json_integer(json_object_get(latest->item, "attempt"), "attempt", 0) + 1;
}

/*
 * A revision's first window may reach back over all history. Any other reaches back to the newest
 * stamp that was compared before it. Later attempts compare the same rows as the first.
 */
static void add_window(json_t *job, const struct revision *revision, const struct attempt *attempt)
{
    const struct dd_definition *definition = &revision->definition;
    const struct dd_time_text own_start =
        dd_instant_text(attempt->slot - definition->window_start_seconds * DD_SECOND);
    const char *start = own_start.text, *last_stamp = dd_json_text(revision->row, "last_stamp");
    if (attempt->follows) {
        const json_t *before = json_object_get(attempt->follows->item, "attempt");
        start = dd_json_text(before, "window_start");
        last_stamp = dd_json_text(before, "last_stamp");
    } else if (definition->initial_full_scan && revision->schedule.span_count == 0) {
        start = NULL;
    } else if (last_stamp && !attempt->reaches_back) {
        last_stamp = start;
    }
    dd_json_set_text(job, "window_start", start);
    set_time(job, "window_end", attempt->slot - definition->window_end_seconds * DD_SECOND);
    if (last_stamp)
        dd_json_set_text(job, "last_stamp", last_stamp);
}

static void add_part(json_t *job, const struct revision *revision, const struct attempt *attempt)
{
    dd_json_set(job, "audit", json_true());
    add_fields(job, json_object_get(attempt->follows->item, "fields"));
    dd_json_set_text(job, "asked_at", dd_json_text(revision->row, "asked_at"));
    if (attempt->begins_audit)
        dd_json_set(job, "new_audit", json_true());
    if (attempt->yield_at != DD_NO_INSTANT)
        set_time(job, "yield_at", attempt->yield_at);
}

/*
 * Tells ddprobe the latest timestamp before the cutoff that an earlier run saw on the source, and
 * that the target has not been seen to reach. If it still has not, the copy is stalled, and the
 * earliest such timestamp says for how long.
 */
static int add_timestamps_seen(json_t *job, const struct revision *revision, dd_instant cutoff,
                               struct dd_error *err)
{
    dd_instant earliest = cutoff, latest = DD_NO_INSTANT;
    dd_json_each(json_object_get(revision->row, "source_seen"), item) {
        dd_instant seen = DD_NO_INSTANT;
        if (json_is_string(item) && dd_instant_parse(json_string_value(item), &seen, err))
            return -1;
        if (seen < cutoff && seen > latest)
            latest = seen;
        if (seen != DD_NO_INSTANT && seen < earliest)
            earliest = seen;
    }
    if (latest == DD_NO_INSTANT || !revision->definition.detect_stall)
        return 0;
    set_time(job, "source_seen", latest);
    if (earliest < latest)
        set_time(job, "source_first_seen", earliest);
    const char *target_seen = dd_json_text(revision->row, "target_seen");
    if (target_seen)
        dd_json_set_text(job, "target_seen", target_seen);
    return 0;
}

/* The caller frees it. NULL when the slot's latest attempt is not abandoned. */
static char *abandonment_reason(const json_t *item)
{
    if (!is_abandoned(item))
        return NULL;
    return dd_format("abandoned: no sign of life from %s since %.19sZ",
                     dd_json_text(item, "claimed_by"), dd_json_text(item, "last_sign_of_life"));
}

static json_t *dead_claim(const json_t *item, const char *reason)
{
    json_t *claim = json_object();
    dd_json_set_text(claim, "run_id", dd_json_text(json_object_get(item, "attempt"), "run_id"));
    dd_json_set_text(claim, "silent_since", dd_json_text(item, "last_sign_of_life"));
    dd_json_set_text(claim, "reason", reason);
    return claim;
}

/* What the backend and ddalert need to know of the attempt before this one. */
static void add_predecessor(json_t *job, const struct attempt *attempt)
{
    const struct slot *slot = attempt->follows;
    const json_t *item = slot->item;
    const bool failing = slot->failing_since != DD_NO_INSTANT && !slot->running;
    dd_auto_free char *abandoned = abandonment_reason(item);
    if (abandoned)
        dd_json_set(job, "replaces", dead_claim(item, abandoned));
    if ((failing || abandoned) && (attempt->trigger == TRIGGER_RETRY || slot->audit)) {
        dd_json_set_text(job, "previous_status",
                         abandoned ? dd_status_name(DD_ERROR) : dd_json_text(item, "last_status"));
        dd_json_set_text(job, "previous_reason",
                         abandoned ? abandoned : dd_json_text(item, "last_reason"));
    }
    if (dd_json_flag(item, "unconfirmed"))
        dd_json_set(job, "confirming", json_true());
    /* Nobody has been told of a failure that is unconfirmed, or of a retry that follows none. */
    if (failing ? !dd_json_flag(item, "announced")
                : attempt->trigger == TRIGGER_RETRY && !abandoned)
        dd_json_set(job, "unannounced", json_true());
    if (attempt->trigger == TRIGGER_REMEDIATION) {
        dd_json_set_text(job, "rerun_of_run_id", dd_json_text(item, "failed_run_id"));
        dd_json_set_text(job, "remediation_reference", attempt->reference);
    }
}

static dd_instant cutoff_of(const struct revision *revision, const struct attempt *attempt)
{
    if (attempt->follows && attempt->follows->audit)
        return revision->schedule.now - dd_lag_allowance(&revision->definition) * DD_SECOND;
    return attempt->slot - revision->definition.window_end_seconds * DD_SECOND;
}

json_t *job_new(const struct revision *revision, const struct attempt *attempt,
                struct dd_error *err)
{
    json_auto_t *job = revision_record("job", revision->fields);
    if (dd_job_identify(job, err))
        return NULL;
    dd_json_set(job, "attempt", json_integer(attempt_number(attempt)));
    dd_json_set_text(job, "trigger", trigger_names[attempt->trigger]);
    set_time(job, "planned_at", revision->schedule.now);
    set_time(job, "scheduled_for", attempt->slot);
    if (attempt->follows && attempt->follows->audit)
        add_part(job, revision, attempt);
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
    dd_json_set_text(result, "silent_since", dd_json_text(item, "last_sign_of_life"));
    return result;
}
