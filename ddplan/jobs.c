#include "ddplan/jobs.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#include "ddplan/ledger.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/record/job.h"
#include "libcommon/record/record.h"

static const char *const trigger_names[] = {NULL, "SCHEDULED", "RETRY", "MANUAL", "REMEDIATION"};

static int decode_spans(const json_t *spans, struct schedule *schedule, struct dd_error *err)
{
    schedule->attempted = dd_alloc(json_array_size(spans) + 1, sizeof *schedule->attempted);
    dd_json_each(spans, item) {
        struct span *span = &schedule->attempted[schedule->span_count++];
        if (dd_record_instant(item, "first", &span->first, err) ||
            dd_record_instant(item, "end", &span->end, err))
            return -1;
    }
    return 0;
}

int revision_decode(const json_t *row, struct revision *revision, struct dd_error *err)
{
    struct schedule *schedule = &revision->schedule;
    dd_instant now = 0;
    revision->identity = json_object_get(row, "identity");
    revision->slots = json_object_get(row, "slots");
    revision->now = dd_json_text(row, "now");
    if (dd_definition_decode(json_object_get(revision->identity, "definition"),
                             &revision->definition, err) ||
        dd_record_instant(row, "now", &now, err))
        return -1;
    const char *frequency = revision->definition.frequency;
    if (dd_cron_parse(frequency ? frequency : "", &schedule->cron, err))
        return dd_wrap(err, "%s", revision->definition.check);
    schedule->current = dd_cron_previous(&schedule->cron, now);
    schedule->retired = !dd_json_flag(revision->identity, "current");
    return decode_spans(json_object_get(row, "attempted"), schedule, err);
}

void revision_free(struct revision *revision)
{
    free(revision->schedule.attempted);
}

int slot_decode(const json_t *item, struct slot *slot, struct dd_error *err)
{
    slot->running = dd_text_is(dd_json_text(item, "status"), "RUNNING");
    slot->abandoned = dd_json_text(item, "silent_since") != NULL;
    slot->unresolved = dd_json_text(item, "failed_run_id") != NULL;
    slot->retryable = dd_json_flag(item, "retryable");
    if (dd_record_instant(json_object_get(item, "job"), "scheduled_for", &slot->at, err))
        return -1;
    return dd_record_instant(item, "retry_after", &slot->retry_after, err);
}

static json_t *new_job(const struct revision *revision, int64_t attempt, enum trigger trigger)
{
    json_t *job = revision_record("job", revision->identity);
    dd_json_set(job, "run_id", json_null());
    dd_json_set(job, "attempt", json_integer(attempt));
    dd_json_set_text(job, "trigger", trigger_names[trigger]);
    dd_json_set_text(job, "planned_at", revision->now);
    return job;
}

static void set_time(json_t *job, const char *key, dd_instant slot, int64_t seconds_before)
{
    dd_json_set_text(job, key, dd_instant_text(slot - seconds_before * DD_SECOND).text);
}

json_t *first_job(const struct revision *revision, dd_instant slot, enum trigger trigger)
{
    const struct dd_definition *definition = &revision->definition;
    json_t *job = new_job(revision, 1, trigger);
    set_time(job, "scheduled_for", slot, 0);
    if (definition->initial_full_scan && revision->schedule.span_count == 0)
        dd_json_set(job, "window_start", json_null());
    else
        set_time(job, "window_start", slot, definition->window_start_seconds);
    set_time(job, "window_end", slot, definition->window_end_seconds);
    return job;
}

/* The caller frees it. NULL when the slot's latest attempt is not abandoned. */
static char *abandonment(const json_t *item)
{
    const char *since = dd_json_text(item, "silent_since");
    return since ? dd_format("abandoned: no sign of life from %s since %.19sZ",
                             dd_json_text(item, "claimed_by"), since)
                 : NULL;
}

static json_t *dead_claim(const json_t *item, const char *reason)
{
    json_t *claim = json_object();
    dd_json_set_text(claim, "run_id", dd_json_text(json_object_get(item, "job"), "run_id"));
    dd_json_set_text(claim, "silent_since", dd_json_text(item, "silent_since"));
    dd_json_set_text(claim, "reason", reason);
    return claim;
}

json_t *next_job(const struct revision *revision, const json_t *item, enum trigger trigger,
                 const char *reference)
{
    static const char *const kept[] = {"scheduled_for", "window_start", "window_end"};
    const json_t *latest = json_object_get(item, "job");
    json_t *job = new_job(revision, dd_json_integer(latest, "attempt", 0) + 1, trigger);
    for (size_t i = 0; i < DD_COUNT(kept); i++)
        dd_json_set_text(job, kept[i], dd_json_text(latest, kept[i]));

    dd_auto_free char *abandoned = abandonment(item);
    if (abandoned)
        dd_json_set(job, "replaces", dead_claim(item, abandoned));
    if (trigger == TRIGGER_RETRY) {
        dd_json_set_text(job, "previous_status", dd_status_name(DD_ERROR));
        dd_json_set_text(job, "previous_reason",
                         abandoned ? abandoned : dd_json_text(item, "reason"));
    } else if (trigger == TRIGGER_REMEDIATION) {
        dd_json_set_text(job, "rerun_of_run_id", dd_json_text(item, "failed_run_id"));
        dd_json_set_text(job, "remediation_reference", reference);
    }
    return job;
}

int add_run_id(json_t *job, struct dd_error *err)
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

json_t *abandoned_result(const json_t *identity, const json_t *item)
{
    dd_auto_free char *reason = abandonment(item);
    if (!reason)
        return NULL;
    json_auto_t *job = revision_record("job", identity);
    add_fields(job, json_object_get(item, "job"));
    json_t *result = dd_result_new(job, DD_ERROR, reason);
    dd_json_set(result, "interrupted", json_true());
    dd_json_set_text(result, "silent_since", dd_json_text(item, "silent_since"));
    return result;
}
