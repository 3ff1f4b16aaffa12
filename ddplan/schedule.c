#include "ddplan/schedule.h"

#include <sys/param.h>

#define MINUTE (60 * DD_SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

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

size_t first_attempts(const struct schedule *schedule, dd_instant due[CATCH_UP_LIMIT])
{
    if (schedule->retired || schedule->current == DD_NO_INSTANT)
        return 0;
    if (schedule->span_count)
        return missed_slots(schedule, due);
    due[0] = schedule->current;
    return 1;
}

/* Retries go by the windows' schedule, and by the hour in a check that has none. */
static bool has_fired_since(const struct schedule *schedule, dd_instant time)
{
    if (schedule->current == DD_NO_INSTANT)
        return schedule->now - schedule->now % HOUR > time;
    return schedule->current > time;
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
    return slot->retryable && has_fired_since(schedule, slot->retry_after);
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

bool is_due_if_room(const struct schedule *schedule, const struct slot *slot)
{
    if (schedule->retired || slot->running || slot->unconfirmed)
        return false;
    if (slot->pending) {
        /* What stays pending is looked at ever less often, or it would keep the source busy. */
        const dd_instant wait =
            MAX(schedule->allowance_seconds * DD_SECOND,
                (slot->ended_at - MIN(slot->pending_since, slot->ended_at)) / 2);
        return schedule->now >= slot->ended_at + wait;
    }
    if (slot->failing_since == DD_NO_INSTANT || !has_fired_since(schedule, slot->planned_at) ||
        schedule->now >= slot->failing_since + schedule->retry_failed_seconds * DD_SECOND)
        return false;
    /* A part is far more work than a window, so each wait is as long as all those before it. */
    return !slot->audit ||
           schedule->now - slot->planned_at >= slot->planned_at - slot->failing_since;
}

static bool has_passed_lately(const struct schedule *schedule, const struct slot *part)
{
    return part->passed && !part->is_due && part->ended_at > schedule->now - DAY;
}

struct round audit_round(const struct schedule *schedule, enum mode mode)
{
    bool has_begun = false, has_due = false, was_cut_short = false, has_progress = false;
    for (size_t i = 0; i < schedule->part_count; i++) {
        const struct slot *part = &schedule->parts[i];
        has_begun |= !part->is_due;
        has_due |= part->is_due;
        was_cut_short |= part->running || part->interrupted;
        has_progress |= has_passed_lately(schedule, part);
    }
    const dd_instant last = schedule->audit_slot, now = schedule->now;
    const struct round same = {.slot = last};

    /* An audit by hand has this second as its slot, so it stands in for any that was missed. */
    if (mode == MODE_AUDIT && has_progress && (has_due || was_cut_short))
        return same;
    if (mode == MODE_AUDIT)
        return (struct round){MAX(now - now % DD_SECOND, last), .is_new = true};

    if (mode != MODE_DUE || schedule->audits == AUDITS_OFF || (has_begun && has_due))
        return same;
    dd_instant fresh = schedule->audit_fire;
    if (schedule->audits == AUDITS_AUTO) {
        if (has_begun && now < last + schedule->audit_period_seconds * DD_SECOND)
            return same;
        fresh = now - now % MINUTE; /* so that a daily cron line is never a second too early */
    }
    return fresh > last ? (struct round){fresh, .is_new = true} : same;
}

enum trigger next_part_attempt(const struct schedule *schedule, enum mode mode, struct round round,
                               const struct slot *part, dd_instant *at)
{
    *at = part->at;
    if (part->to_remediate)
        return TRIGGER_REMEDIATION;
    if (schedule->retired || (mode != MODE_DUE && mode != MODE_AUDIT))
        return TRIGGER_NONE;
    if (mode == MODE_AUDIT) {
        *at = MAX(round.slot, part->at);
        return round.is_new || !has_passed_lately(schedule, part) ? TRIGGER_MANUAL : TRIGGER_NONE;
    }

    /* A new audit must not confirm a FAIL too soon, and page somebody for a short lag. */
    if ((part->running && !part->abandoned) || waits_for_confirmation(schedule, part))
        return TRIGGER_NONE;
    if (round.is_new || (part->is_due && schedule->audits != AUDITS_OFF)) {
        *at = MAX(round.slot, part->at);
        return *at > part->at ? TRIGGER_SCHEDULED : TRIGGER_RETRY;
    }
    if (part->abandoned || is_due_again(schedule, part) || is_due_if_room(schedule, part))
        return TRIGGER_RETRY;
    return TRIGGER_NONE;
}
