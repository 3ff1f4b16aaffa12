/* Prints the rows that differ: as `row` records at once, or as text after the totals. */
#ifndef DDPROBE_ROWS_H
#define DDPROBE_ROWS_H

#include "ddprobe/diff/finding.h"
#include "ddprobe/scan/spool.h"

struct row_printer {
    const char *check;
    bool values;

    struct dd_buf heads[FINDING_COUNT]; /* the start of a record, up to its `diff` */
    json_t *details;                    /* the other members, reused from row to row */
    struct dd_buf lines;                /* not yet written */
    struct spool *as_text;              /* lines that wait for the totals, by finding */
};

struct row_printer row_printer_make(const char *check, bool values);
/* What makes the search hand its rows to the printer. */
struct listener row_printer_listener(struct row_printer *printer);
/* Writes the records that are still buffered; call it before the result is emitted. */
void row_printer_flush(struct row_printer *printer);
/* Writes the text; call it after the result is. */
int row_printer_write_text(struct row_printer *printer, struct dd_error *err);
void row_printer_free(struct row_printer *printer);

#endif
