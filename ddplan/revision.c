#include "ddplan/revision.h"

#include <stdlib.h>

#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/record/job.h"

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
    if (dd_record_instant(revision->row, "now", &schedule->now, err) ||
        decode_cron(definition->frequency, schedule->now, &schedule->cron, &schedule->current,
                    err) ||
        decode_cron(definition->audit_frequency, schedule->now, &audit_cron,
                    &schedule->current_audit, err))
        return -1;
    return decode_spans(json_object_get(revision->row, "attempted"), schedule, err);
}

static int decode_slot(const json_t *item, struct slot *slot, struct dd_error *err)
{
    const json_t *attempt = json_object_get(item, "attempt");
    const char *status = dd_json_text(item, "status");
    slot->audit = dd_json_flag(attempt, "audit");
    slot->running = dd_text_is(status, "RUNNING");
    slot->abandoned = dd_json_text(item, "silent_since") != NULL;
    slot->to_remediate = dd_json_text(item, "failed_run_id") != NULL;
    slot->retryable = dd_json_flag(item, "retryable");
    slot->unconfirmed = dd_json_flag(item, "unconfirmed") && dd_text_is(status, "FAIL");
    if (dd_record_instant(attempt, "scheduled_for", &slot->at, err) ||
        dd_record_instant(item, "retry_after", &slot->retry_after, err) ||
        dd_record_instant(item, "failing_since", &slot->failing_since, err) ||
        dd_record_instant(item, "planned_at", &slot->planned_at, err))
        return -1;
    return dd_record_instant(item, "ended_at", &slot->ended_at, err);
}

/* The query lists the windows first. */
static int decode_slots(struct revision *revision, struct dd_error *err)
{
    const json_t *items = json_object_get(revision->row, "slots");
    revision->windows = dd_alloc(json_array_size(items) + 1, sizeof *revision->windows);
    dd_json_each(items, item) {
        struct known_slot *known = &revision->windows[item_at];
        known->item = item;
        if (decode_slot(item, &known->slot, err))
            return -1;
        if (known->slot.audit)
            revision->audit = known;
        else
            revision->window_count++;
    }
    return 0;
}

int revision_decode(const json_t *row, struct revision *revision, struct dd_error *err)
{
    revision->row = row;
    revision->fields = json_object_get(row, "revision");
    if (dd_definition_decode(json_object_get(revision->fields, "definition"), &revision->definition,
                             err))
        return -1;
    if (decode_schedule(revision, err) || decode_slots(revision, err))
        return dd_wrap(err, "%s", revision->definition.check);
    return 0;
}

void revision_free(struct revision *revision)
{
    free(revision->schedule.attempted);
    free(revision->windows);
}
