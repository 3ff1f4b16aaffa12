/* From totals and findings to statuses. It is pure: nothing here talks to a server. */
#ifndef DDPROBE_VERDICT_H
#define DDPROBE_VERDICT_H

#include "ddprobe/diff/finding.h"
#include "ddprobe/scan/totals.h"
#include "libcommon/record/record.h"
#include "libcommon/time/instant.h"

struct check_verdict {
    bool asked, decided; /* a check that was asked for and never decided is an ERROR */
    bool differed;       /* its totals did, as lag would make them, so the search has a say */
    enum dd_status status;
    char *value[DD_SIDES];
    double seconds[DD_SIDES];
    char *why; /* free of row values */
};

struct verdict {
    struct check_verdict checks[DD_CHECK_COUNT];
    bool names_rows_anyway;  /* some column rules out the checksum, but the others are compared */
    bool digests_are_narrow; /* rows that are equal may have different digests */
    int64_t rows[DD_SIDES];  /* that the scan counted */
    bool searched;
    struct findings findings;
    dd_instant cutoff;     /* where the window ended, or DD_NO_INSTANT */
    struct dd_error error; /* the first that cut the run short; its `exit` is 0 without one */
    bool was_busy;         /* the watch saw a sign of life */
    const char *target_may_deliver; /* why its replication may yet bring rows, or NULL */
    json_t *unproven_keys;          /* a few of them, or NULL */

    char *headline; /* what a FAIL says before anything else; free of row values, or NULL */
    bool must_fail; /* for the headline's reason, even if every check passes */

    /* What was proved, and how. The lists are JSON arrays of strings. */
    json_t *notes, *warnings;
    json_t *compared_columns; /* NULL until the columns are paired */
    json_t *skipped_columns;  /* likewise; an object that gives the reason for each */
    const char *hash;         /* where rows were hashed, or NULL */
};

void verdict_init(struct verdict *verdict, const struct dd_definition *definition);
void verdict_free(struct verdict *verdict);

/* Appends sentences to `notes` or `warnings`, each only once. `sentences` may be NULL. */
void verdict_add(json_t *list, const json_t *sentences);

/* Decides schema_compatibility, and the checks that a fault in the schema rules out. */
void verdict_on_schema(struct verdict *verdict, const struct pairing *pairing);
bool verdict_is_open(const struct verdict *verdict, enum dd_check check);
bool verdict_needs_scan(const struct verdict *verdict);
/* The worst status of the checks that were asked for. */
enum dd_status verdict_status(const struct verdict *verdict);
/* Decides the rest. */
void verdict_on_totals(struct verdict *verdict, const struct totals totals[DD_SIDES]);
/* Whether the sides differ, as lag would make them, and there is a key to find the rows by. */
bool verdict_needs_search(const struct verdict *verdict, const struct totals totals[DD_SIDES]);
/* Decides those checks by the findings, and may be called again when those have worsened. */
void verdict_on_search(struct verdict *verdict, const struct pairing *pairing, bool strict);
/* Makes an ERROR of every open check, and of every mismatch, which is now unexplained. */
void verdict_on_error(struct verdict *verdict, const struct dd_error *err);
/* Makes an ERROR of every check of the rows, even of one that had passed. */
void verdict_on_doubt(struct verdict *verdict, const struct dd_error *err);

#endif
