#include "ddplan/schedule.h"

static bool is_attempted(const struct schedule *schedule, dd_instant slot)
{
    for (size_t i = 0; i < schedule->span_count; i++)
        if (schedule->attempted[i].first <= slot && slot < schedule->attempted[i].end)
            return true;
    return false;
}

static size_t missed_slots(const struct schedule *schedule, dd_instant due[CATCH_UP_LIMIT])
{
    size_t count = 0;
    for (size_t i = 0; i < schedule->span_count; i++) {
        dd_instant stop =
            i + 1 < schedule->span_count ? schedule->attempted[i + 1].first : INT64_MAX;
        for (dd_instant slot = schedule->attempted[i].end;
             slot < stop && slot <= schedule->current && count < CATCH_UP_LIMIT;
             slot = dd_cron_next(&schedule->cron, slot))
            due[count++] = slot;
    }
    return count;
}

size_t first_attempts(const struct schedule *schedule, enum mode mode,
                      dd_instant due[CATCH_UP_LIMIT])
{
    if (schedule->retired || schedule->current == DD_NO_INSTANT ||
        (mode != MODE_DUE && mode != MODE_FORCE))
        return 0;
    if (mode == MODE_DUE && schedule->span_count)
        return missed_slots(schedule, due);
    due[0] = schedule->current;
    return !is_attempted(schedule, schedule->current);
}

static bool waits_for_confirmation(const struct schedule *schedule, const struct slot *slot)
{
    return slot->unconfirmed &&
           schedule->now < slot->ended_at + schedule->confirm_after_seconds * DD_SECOND;
}

/* For a FAIL whose confirmation is due, and an ERROR whose next attempt is. */
static bool is_due_again(const struct schedule *schedule, const struct slot *slot)
{
    if (slot->running)
        return false;
    if (slot->unconfirmed)
        return !waits_for_confirmation(schedule, slot);
    return slot->retryable &&
           (slot->retry_after == DD_NO_INSTANT || schedule->current > slot->retry_after);
}

enum trigger next_attempt(const struct schedule *schedule, enum mode mode, const struct slot *slot)
{
    if (slot->to_remediate)
        return TRIGGER_REMEDIATION;
    if (schedule->retired || mode == MODE_AUDIT)
        return TRIGGER_NONE;
    if (mode == MODE_FORCE && slot->at == schedule->current)
        return TRIGGER_MANUAL;
    if (slot->abandoned || (mode == MODE_DUE && is_due_again(schedule, slot)))
        return TRIGGER_RETRY;
    return TRIGGER_NONE;
}

bool is_due_by_retry_failed(const struct schedule *schedule, const struct slot *slot)
{
    if (schedule->retired || slot->running || slot->unconfirmed ||
        slot->failing_since == DD_NO_INSTANT)
        return false;
    const dd_instant deadline = slot->failing_since + schedule->retry_failed_seconds * DD_SECOND;
    if (schedule->now >= deadline || schedule->current <= slot->planned_at)
        return false;
    /* An audit reads the whole table, so each wait is as long as all those before it. */
    return !slot->audit ||
           schedule->now - slot->planned_at >= slot->planned_at - slot->failing_since;
}

static enum trigger scheduled_audit(const struct schedule *schedule, const struct slot *latest,
                                    dd_instant *at)
{
    if (latest && latest->running && !latest->abandoned)
        return TRIGGER_NONE;
    /* A new slot would otherwise confirm the FAIL too soon, and page somebody for a short lag. */
    if (latest && waits_for_confirmation(schedule, latest))
        return TRIGGER_NONE;
    if (schedule->current_audit > *at) {
        *at = schedule->current_audit;
        return TRIGGER_SCHEDULED;
    }
    if (latest && (latest->abandoned || is_due_again(schedule, latest) ||
                   is_due_by_retry_failed(schedule, latest)))
        return TRIGGER_RETRY;
    return TRIGGER_NONE;
}

enum trigger next_audit(const struct schedule *schedule, enum mode mode, const struct slot *latest,
                        dd_instant *at)
{
    *at = latest ? latest->at : DD_NO_INSTANT;
    if (latest && latest->to_remediate)
        return TRIGGER_REMEDIATION;
    if (schedule->retired)
        return TRIGGER_NONE;
    if (mode == MODE_DUE)
        return scheduled_audit(schedule, latest, at);
    if (mode != MODE_AUDIT)
        return TRIGGER_NONE;
    /* An audit by hand has this second as its slot, so it stands in for any that was missed. */
    const dd_instant second = schedule->now - schedule->now % DD_SECOND;
    if (second > *at)
        *at = second;
    return TRIGGER_MANUAL;
}
