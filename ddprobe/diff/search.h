/* After a mismatch: finds the rows behind it, and tells lag from drift. */
#ifndef DDPROBE_SEARCH_H
#define DDPROBE_SEARCH_H

#include "ddprobe/finding.h"
#include "ddprobe/scan/scan.h"

/* Drift goes to `listener`, unless that is NULL. `findings` starts as zero. */
int search_run(const struct reader *reader, const struct scan *scan,
               const struct listener *listener, struct findings *findings, struct dd_error *err);

#endif
