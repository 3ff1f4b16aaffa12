/* After a mismatch: finds the rows behind it, and tells lag from drift. */
#ifndef DDPROBE_SEARCH_H
#define DDPROBE_SEARCH_H

#include "ddprobe/scan/scan.h"
#include "ddprobe/search/finding.h"
#include "ddprobe/search/rows.h"

struct search_totals {
    int64_t found[FINDING_COUNT];
    int64_t fetched[DD_SIDES];
    bool truncated; /* there is more drift than the limit let through */
};

/* Drift goes to `printer`, unless that is NULL. `totals` starts as zero. */
int search_run(struct comparison *comparison, const struct scan *scan, struct row_printer *printer,
               struct search_totals *totals, struct dd_error *err);
int64_t search_drift(const struct search_totals *totals);

#endif
