/* What a suspect key turns out to be: drift of some kind, or lag. */
#ifndef DDPROBE_LAG_H
#define DDPROBE_LAG_H

#include "ddprobe/diff/keytable.h"
#include "ddprobe/finding.h"

/* The times from `cutoff` to `present` belong to a later window. DD_NO_INSTANT excuses nothing. */
struct horizon {
    dd_instant cutoff, present;
};

/* `suspect` holds all of the key's rows, inside the window or not. */
enum finding finding_for(const struct key_entry *suspect, struct horizon horizon);
/* A key that is repeated on either side is never excused, so there is no use in waiting. */
bool key_is_repeated(const struct key_entry *suspect);

#endif
