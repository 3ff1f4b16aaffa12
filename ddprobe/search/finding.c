#include "ddprobe/search/finding.h"

const char *const finding_names[FINDING_COUNT] = {
    "missing", "extra", "changed", "duplicate", "in_flight", "reconciled",
};

bool finding_is_lag(enum finding finding)
{
    return finding == FOUND_IN_FLIGHT || finding == FOUND_RECONCILED;
}

bool keyed_is_repeated(const struct keyed *suspect)
{
    return suspect->rows[DD_SOURCE] > 1 || suspect->rows[DD_TARGET] > 1;
}

static bool is_in_flight(const struct keyed *suspect, struct horizon horizon)
{
    return horizon.cutoff != DD_NO_INSTANT && suspect->rows[DD_SOURCE] &&
           suspect->time[DD_SOURCE] >= horizon.cutoff &&
           suspect->time[DD_SOURCE] < horizon.present && suspect->time[DD_TARGET] < horizon.present;
}

enum finding finding_for(const struct keyed *suspect, struct horizon horizon)
{
    if (!keyed_is_repeated(suspect) && is_in_flight(suspect, horizon))
        return FOUND_IN_FLIGHT;
    if (keyed_agrees(suspect))
        return keyed_is_repeated(suspect) ? FOUND_DUPLICATE : FOUND_RECONCILED;
    if (!suspect->rows[DD_TARGET])
        return FOUND_MISSING;
    if (!suspect->rows[DD_SOURCE])
        return FOUND_EXTRA;
    return suspect->rows[DD_SOURCE] == suspect->rows[DD_TARGET] ? FOUND_CHANGED : FOUND_DUPLICATE;
}
