/* What a whole schema's results add up to: a `summary` record, or a line per table and the verdict.
 */
#ifndef DDPROBE_SUMMARY_H
#define DDPROBE_SUMMARY_H

#include "ddprobe/structure/structure.h"
#include "libcommon/wording/verdict.h"

struct summary_line;

/* Start it as {0}. */
struct summary {
    const struct dd_listing *listing;
    char *run; /* marks the run's records and its summary, so that a reader can match them */
    dd_instant started_at;
    size_t counts[DD_SKIPPED]; /* of results, by status */
    size_t partial;            /* passes that left something out */
    int64_t rows;
    struct dd_verdicts verdicts;
    json_t *unseen; /* sentences; see struct losses */
    bool in_doubt;  /* the structure of a schema itself could not be compared */

    /* For text. */
    struct summary_line *lines;
    size_t line_count;
    json_t *caveats; /* see dd_words_group() */
};

/* The listing may still be unread. */
int summary_init(struct summary *summary, const struct dd_listing *listing, struct dd_error *err);
void summary_free(struct summary *summary);

/* These count the records, in the exit status too, and mark them as of this run. */
void summary_add(struct summary *summary, json_t *result, const struct losses *losses);
void summary_add_schema(struct summary *summary, const struct dd_schemas *schemas,
                        const struct losses *losses);

/* The results so far. */
size_t summary_count(const struct summary *summary);
/* In text, prints a line for each of them, with failures first. */
void summary_print_tables(struct summary *summary, bool after_rows);
void summary_print(const struct summary *summary, const char *const urls[DD_SIDES]);

#endif
