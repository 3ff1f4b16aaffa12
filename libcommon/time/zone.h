/*
 * Time zones, from the system's zone data. A wall-clock reading is counted like an instant, as if
 * the clock were in UTC.
 *
 * When clocks go back, one reading stands for two instants. It is always taken as the later, so a
 * row never falls into a window that ended before the row was written. When clocks go forward, a
 * reading that they skipped is taken as if they had not moved yet.
 */
#ifndef DD_ZONE_H
#define DD_ZONE_H

#include "libcommon/time/instant.h"

struct dd_zone;

/*
 * By an IANA name such as Europe/Berlin, or an offset east of Greenwich such as +05:30 or -08.
 * The zone lasts until the program ends, and the same name gives the same pointer. It sets TZ for
 * a moment, so call it while no other thread is at work. Refuses with exit 3.
 */
const struct dd_zone *dd_zone_find(const char *name, struct dd_error *err);

/* These may be called from any thread. They leave alone a time too far off to convert. */

dd_instant dd_zone_instant(const struct dd_zone *zone, dd_instant wall);
dd_instant dd_zone_wall(const struct dd_zone *zone, dd_instant instant);
/* The last instant at which the clocks read as they do at `instant`: mostly that very one. */
dd_instant dd_zone_latest(const struct dd_zone *zone, dd_instant instant);
/*
 * The reading that parts those before `instant` from the rest, as a window's start or end does. It
 * never goes back as the instant goes on, so adjacent windows share no reading and lose none.
 */
dd_instant dd_zone_border(const struct dd_zone *zone, dd_instant instant);

#endif
