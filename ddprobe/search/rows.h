/* Prints the rows that differ: as `row` records at once, or as text after the totals. */
#ifndef DDPROBE_ROWS_H
#define DDPROBE_ROWS_H

#include "ddprobe/comparison/comparison.h"
#include "ddprobe/search/finding.h"
#include "ddprobe/search/spool.h"

struct difference {
    enum finding finding;
    const struct keyring *keyring;
    const struct keyed *entry;
    json_t *const *values; /* see lookup_run(); may be NULL */
};

/* Set the first two; the rest start as zero. */
struct row_printer {
    const struct comparison *comparison;
    bool values;

    json_t *record;        /* reused from row to row */
    struct dd_buf lines;   /* not yet written */
    struct spool *as_text; /* lines that wait for the totals, by finding */
    struct dd_buf storage;
};

int row_printer_add(struct row_printer *printer, const struct difference *difference,
                    struct dd_error *err);
/* Writes the records that are still buffered; call it before the result is emitted. */
void row_printer_flush(struct row_printer *printer);
/* Writes the text; call it after the result is. */
int row_printer_write_text(struct row_printer *printer, struct dd_error *err);
void row_printer_free(struct row_printer *printer);

#endif
