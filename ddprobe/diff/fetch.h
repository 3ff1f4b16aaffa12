/* Reads the rows of mismatched buckets, and accounts for every row that was counted in them. */
#ifndef DDPROBE_FETCH_H
#define DDPROBE_FETCH_H

#include "ddprobe/diff/match.h"

/*
 * Adds the rows of each wanted account to the matcher. If `recounts`, one that falls short is
 * counted and read again, a few times at most. An account that is still short is left wanted.
 */
int fetch_wanted(const struct reader *reader, struct region *regions, bool recounts,
                 struct matcher *matcher, struct dd_error *err);

/*
 * Sets `stayed` to whether a fresh count shows that no row has left any of the region's mismatches
 * since the scan, which must have had digests.
 */
int fetch_rows_stayed(const struct reader *reader, struct region *region, bool *stayed,
                      struct dd_error *err);
/*
 * A bucket that has lost its last row reads just as it would through a connector that has stopped
 * giving rows. This fails for such a connector.
 */
int fetch_still_answers(const struct reader *reader, struct dd_error *err);

#endif
