/* What the results of a schema add up to: a `summary` record, or a line per table and the totals.
 */
#ifndef DDPROBE_SUMMARY_H
#define DDPROBE_SUMMARY_H

#include "libcommon/catalog/listing.h"
#include "libcommon/record/record.h"
#include "libcommon/time/instant.h"

struct summary_line;

/* Start it as {0}. */
struct summary {
    const struct dd_listing *listing;
    char *run; /* marks the run's results and its summary, so that a reader can match them */
    dd_instant started_at;
    size_t counts[DD_SKIPPED]; /* by status */
    size_t partial;            /* passes that left something out */
    int64_t rows;
    struct summary_line *lines; /* in text, one for each result */
};

/* The listing may still be unread. */
int summary_init(struct summary *summary, const struct dd_listing *listing, struct dd_error *err);
void summary_free(struct summary *summary);

/* Counts the result, in the exit status too, and marks it as one of this run. */
void summary_add(struct summary *summary, json_t *result);
size_t summary_count(const struct summary *summary);
/* In text, prints a line for each result so far, with failures first. */
void summary_print_tables(struct summary *summary, bool after_rows);
void summary_print(const struct summary *summary, const char *const urls[DD_SIDES]);

#endif
