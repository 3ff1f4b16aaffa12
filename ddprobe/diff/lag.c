#include "ddprobe/diff/lag.h"

bool key_is_repeated(const struct key_entry *suspect)
{
    return suspect->rows[DD_SOURCE] > 1 || suspect->rows[DD_TARGET] > 1;
}

static bool is_in_flight(const struct key_entry *suspect, struct horizon horizon)
{
    return horizon.cutoff != DD_NO_INSTANT && suspect->rows[DD_SOURCE] &&
           suspect->time[DD_SOURCE] >= horizon.cutoff &&
           suspect->time[DD_SOURCE] < horizon.present && suspect->time[DD_TARGET] < horizon.present;
}

enum finding finding_for(const struct key_entry *suspect, struct horizon horizon)
{
    if (!key_is_repeated(suspect) && is_in_flight(suspect, horizon))
        return FOUND_IN_FLIGHT;
    if (key_agrees(suspect))
        return key_is_repeated(suspect) ? FOUND_DUPLICATE : FOUND_RECONCILED;
    if (!suspect->rows[DD_TARGET])
        return FOUND_MISSING;
    if (!suspect->rows[DD_SOURCE])
        return FOUND_EXTRA;
    return suspect->rows[DD_SOURCE] == suspect->rows[DD_TARGET] ? FOUND_CHANGED : FOUND_DUPLICATE;
}
