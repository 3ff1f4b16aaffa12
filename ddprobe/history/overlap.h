/*
 * A copy often starts later than its source, or keeps what the source has purged. The overlap is
 * the time from the later of the two sides' first timestamps on.
 */
#ifndef DDPROBE_OVERLAP_H
#define DDPROBE_OVERLAP_H

#include "ddprobe/compare/compare.h"

/* It must outlive the comparison's use. */
struct overlap {
    struct dd_job job; /* with the overlap's start */
    bool was_found;
};

/* As comparison_open(), but under `initial_full_scan: overlap` a first window starts there. */
void overlap_open(struct overlap *overlap, struct comparison *comparison, const struct run *run);
void overlap_annotate(const struct overlap *overlap, json_t *result);
/* If a first window over all history failed, and the overlap alone would pass, it says so. */
void overlap_explain_failure(struct comparison *whole);

#endif
