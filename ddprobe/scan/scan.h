/* One pass over both sides at once, in chunks, which totals their rows by bucket. */
#ifndef DDPROBE_SCAN_H
#define DDPROBE_SCAN_H

#include "ddprobe/scan/method.h"

struct scan {
    struct layout layout;
    const struct bucket_set *within; /* narrows it; NULL for the whole window */
    int64_t expected_rows;
    bool digests, key_checks; /* what is computed besides counts */

    struct totals totals[DD_SIDES]; /* what scan_run() found */
    struct cut cuts[DD_SIDES];      /* and how it read each side */
};

int scan_run(struct scan *scan, const struct reader *reader, struct dd_error *err);
/* That side's statement for the whole scan, as if in one chunk. The caller frees it. */
char *scan_explain(struct scan *scan, const struct reader *reader, enum dd_side side);
void scan_free(struct scan *scan);

/* The larger side's rows in the bucket. */
int64_t scan_rows_at(const struct scan *scan, size_t bucket);

#endif
