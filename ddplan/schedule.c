#include "ddplan/schedule.h"

static bool is_attempted(const struct schedule *schedule, dd_instant slot)
{
    for (size_t i = 0; i < schedule->span_count; i++)
        if (schedule->attempted[i].first <= slot && slot < schedule->attempted[i].end)
            return true;
    return false;
}

static size_t holes(const struct schedule *schedule, dd_instant due[CATCH_UP_LIMIT])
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
    if (schedule->retired || (mode != MODE_DUE && mode != MODE_FORCE))
        return 0;
    if (mode == MODE_DUE && schedule->span_count)
        return holes(schedule, due);
    due[0] = schedule->current;
    return !is_attempted(schedule, schedule->current);
}

enum trigger next_attempt(const struct schedule *schedule, enum mode mode, const struct slot *slot)
{
    if ((mode == MODE_REMEDIATE || mode == MODE_BLOCKING) && slot->unresolved)
        return TRIGGER_REMEDIATION;
    if (schedule->retired)
        return TRIGGER_NONE;
    if (mode == MODE_FORCE && slot->at == schedule->current)
        return TRIGGER_MANUAL;
    if (slot->abandoned)
        return TRIGGER_RETRY;
    bool waits = slot->running || !slot->retryable || schedule->current <= slot->retry_after;
    return mode == MODE_DUE && !waits ? TRIGGER_RETRY : TRIGGER_NONE;
}
