/*
 * A copy often starts later than its source, or keeps what the source has purged. The overlap is
 * the time from the later of the two sides' first timestamps on.
 */
#ifndef DDPROBE_OVERLAP_H
#define DDPROBE_OVERLAP_H

#include "ddprobe/compare/compare.h"

/* Gives DD_NO_INSTANT if either side has no timestamp before the cutoff. */
int overlap_find(const struct run *run, dd_instant *start, struct dd_error *err);
/* For a FAIL over all history: says so in the headline if the overlap alone would pass. */
void overlap_explain_failure(const struct run *run, struct verdict *verdict);

#endif
