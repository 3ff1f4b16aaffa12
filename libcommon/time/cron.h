/* Five-field cron schedules, in UTC. */
#ifndef DD_CRON_H
#define DD_CRON_H

#include <stdbool.h>
#include <stdint.h>

#include "libcommon/core/buf.h"
#include "libcommon/core/error.h"
#include "libcommon/time/instant.h"

/* Bit n of a field is set when the value n matches; Sunday is 0. */
struct dd_cron {
    uint64_t minutes, hours, days, months, weekdays;
    bool either_day; /* both day fields are restricted, so one match is enough */
};

/* Refuses (exit 3) syntax that is not supported, by name, and a schedule that never fires. */
int dd_cron_parse(const char *text, struct dd_cron *cron, struct dd_error *err);
/* The first fire strictly after `instant`. */
dd_instant dd_cron_next(const struct dd_cron *cron, dd_instant instant);
/* The last fire at or before `instant`. */
dd_instant dd_cron_previous(const struct dd_cron *cron, dd_instant instant);
/* The most seconds between two fires in a row, while every fourth year is a leap year. */
int64_t dd_cron_longest_gap(const struct dd_cron *cron);
/* Appends the one spelling that all ways to write these fields share. */
void dd_cron_format(struct dd_buf *out, const struct dd_cron *cron);

#endif
