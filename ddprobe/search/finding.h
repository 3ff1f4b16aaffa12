/* What a suspect key turns out to be: drift of some kind, or lag. */
#ifndef DDPROBE_FINDING_H
#define DDPROBE_FINDING_H

#include "ddprobe/search/keyring.h"

enum finding {
    FOUND_MISSING,
    FOUND_EXTRA,
    FOUND_CHANGED,
    FOUND_DUPLICATE,
    FOUND_IN_FLIGHT,
    FOUND_RECONCILED,
    FINDING_COUNT,
};

extern const char *const finding_names[FINDING_COUNT];

/* The times from `cutoff` to `present` belong to a later window. DD_NO_INSTANT excuses nothing. */
struct horizon {
    dd_instant cutoff, present;
};

/* `suspect` holds all of the key's rows, inside the window or not. */
enum finding finding_for(const struct keyed *suspect, struct horizon horizon);
bool finding_is_lag(enum finding finding);
/* A key that is repeated on either side is never excused, so there is no use in waiting. */
bool keyed_is_repeated(const struct keyed *suspect);

#endif
