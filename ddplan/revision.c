#include "ddplan/revision.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/record/job.h"

/* A live run gives a sign every minute, and its result may still be on its way through a pipe. */
enum {
    SILENCE_OF_THE_DEAD_SECONDS = 120
};

/* `claimed_by` is "host:pid". */
static bool has_died_here(const char *claimed_by)
{
    char host[HOST_NAME_MAX + 1] = "";
    const char *colon = strrchr(claimed_by, ':');
    int64_t pid = 0;
    if (!colon || gethostname(host, sizeof host - 1) || !dd_text_integer(colon + 1, &pid))
        return false;
    return strlen(host) == (size_t)(colon - claimed_by) &&
           !strncmp(host, claimed_by, strlen(host)) && pid > 0 && pid <= INT_MAX &&
           kill((pid_t)pid, 0) && errno == ESRCH;
}

bool is_abandoned(const json_t *item)
{
    return dd_json_flag(item, "overdue") ||
           (dd_json_integer(item, "silent_seconds", 0) >= SILENCE_OF_THE_DEAD_SECONDS &&
            has_died_here(dd_json_text_or(item, "claimed_by", "")));
}

/* The latest fire at or before `now`, or DD_NO_INSTANT for a NULL frequency. */
static int decode_cron(const char *frequency, dd_instant now, struct dd_cron *cron,
                       dd_instant *current, struct dd_error *err)
{
    if (frequency && dd_cron_parse(frequency, cron, err))
        return -1;
    *current = frequency ? dd_cron_previous(cron, now) : DD_NO_INSTANT;
    return 0;
}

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

static int decode_schedule(struct revision *revision, struct dd_error *err)
{
    const struct dd_definition *definition = &revision->definition;
    struct schedule *schedule = &revision->schedule;
    struct dd_cron audit_cron = {0};
    schedule->retired = !dd_json_flag(revision->fields, "current");
    schedule->retry_failed_seconds = definition->retry_failed_seconds;
    schedule->confirm_after_seconds = definition->confirm_after_seconds;
    schedule->allowance_seconds = dd_lag_allowance(definition);
    schedule->audit_period_seconds = dd_json_integer(revision->row, "audit_period", 0);
    if (!definition->audits_off)
        schedule->audits = definition->audit_frequency ? AUDITS_BY_CRON : AUDITS_AUTO;
    if (dd_record_instant(revision->row, "now", &schedule->now, err) ||
        dd_record_instant(revision->row, "audit_slot", &schedule->audit_slot, err) ||
        decode_cron(definition->frequency, schedule->now, &schedule->cron, &schedule->current,
                    err) ||
        decode_cron(definition->audit_frequency, schedule->now, &audit_cron, &schedule->audit_fire,
                    err))
        return -1;
    return decode_spans(json_object_get(revision->row, "attempted"), schedule, err);
}

static int decode_slot(const json_t *item, struct slot *slot, struct dd_error *err)
{
    const json_t *attempt = json_object_get(item, "attempt");
    const char *status = dd_json_text(item, "status");
    slot->item = item;
    slot->audit = json_object_get(item, "fields") != NULL;
    slot->is_due = dd_json_flag(item, "is_due");
    slot->interrupted = dd_json_flag(item, "interrupted");
    slot->passed = dd_text_is(status, "PASS");
    slot->pending = dd_text_is(status, "PENDING") && !dd_json_flag(item, "proves");
    slot->running = dd_text_is(status, "RUNNING");
    slot->abandoned = is_abandoned(item);
    slot->to_remediate = dd_json_text(item, "failed_run_id") != NULL;
    slot->retryable = dd_json_flag(item, "retryable");
    slot->unconfirmed = dd_json_flag(item, "unconfirmed") && dd_text_is(status, "FAIL");
    if (dd_record_instant(attempt, "scheduled_for", &slot->at, err) ||
        dd_record_instant(item, "retry_after", &slot->retry_after, err) ||
        dd_record_instant(item, "failing_since", &slot->failing_since, err) ||
        dd_record_instant(item, "pending_since", &slot->pending_since, err) ||
        dd_record_instant(item, "planned_at", &slot->planned_at, err))
        return -1;
    if (dd_record_instant(item, "ended_at", &slot->ended_at, err))
        return -1;
    /* A piece that was left over may follow a PENDING whose series has since ended. */
    if (slot->pending_since == DD_NO_INSTANT)
        slot->pending_since = slot->ended_at;
    return 0;
}

static int decode_slots(const json_t *items, struct slot **slots, size_t *count,
                        struct dd_error *err)
{
    *slots = dd_alloc(json_array_size(items) + 1, sizeof **slots);
    dd_json_each(items, item)
        if (decode_slot(item, &(*slots)[(*count)++], err))
            return -1;
    return 0;
}

int revision_decode(const json_t *row, struct revision *revision, struct dd_error *err)
{
    revision->row = row;
    revision->fields = json_object_get(row, "revision");
    if (dd_definition_decode(json_object_get(revision->fields, "definition"), &revision->definition,
                             err))
        return -1;
    struct schedule *schedule = &revision->schedule;
    if (decode_schedule(revision, err) ||
        decode_slots(json_object_get(row, "slots"), &revision->windows, &revision->window_count,
                     err) ||
        decode_slots(json_object_get(row, "parts"), &schedule->parts, &schedule->part_count, err))
        return dd_wrap(err, "%s", revision->definition.check);
    return 0;
}

void revision_free(struct revision *revision)
{
    free(revision->schedule.attempted);
    free(revision->schedule.parts);
    free(revision->windows);
}
