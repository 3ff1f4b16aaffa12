/* One pass over both sides at once, which tallies their rows by bucket. */
#ifndef DDPROBE_SCAN_H
#define DDPROBE_SCAN_H

#include "ddprobe/scan/tally.h"

/* It points into itself, so it must not be copied once prepared. */
struct scan {
    struct grid grid;
    char *within[DD_SIDES]; /* owned conditions that narrow it; NULL for the whole window */
    int64_t expected_rows;
    bool digests, key_checks;
    struct tally tally[DD_SIDES];
};

/* Makes the tallies, once the other members are set. */
void scan_prepare(struct scan *scan, const struct comparison *comparison);
int scan_run(struct scan *scan, struct comparison *comparison, struct dd_error *err);
void scan_free(struct scan *scan);

bool scan_differs_at(const struct scan *scan, size_t slot);
/* The larger side's rows in the slot. */
int64_t scan_rows_at(const struct scan *scan, size_t slot);

#endif
