/* After a mismatch: finds the rows behind it, and tells lag from drift. */
#ifndef DDPROBE_SEARCH_H
#define DDPROBE_SEARCH_H

#include "ddprobe/diff/finding.h"
#include "ddprobe/scan/scan.h"

struct search {
    const struct reader *reader;
    const struct listener *listener; /* may be NULL */
    const struct witness *witness;   /* may be NULL */
    struct findings *findings;

    /* A table whose key is its whole row may be scanned and searched several times. */
    bool key_is_row;
    bool reads_all;       /* fetch every row at once, so that none can slip between buckets */
    bool is_last;         /* no other search will follow */
    bool moved[DD_SIDES]; /* that side's rows have been seen to change */
    double deadline;      /* by dd_clock(), when --settle ends; 0 until a search has set it */
};

/* Adds what it finds to `findings`, and may set `moved` and `deadline`. */
int search_run(struct search *search, const struct scan *scan, struct dd_error *err);

#endif
