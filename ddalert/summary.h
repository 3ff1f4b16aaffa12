/* The one line that ends a remediation, an acceptance or an audit. */
#ifndef DDALERT_SUMMARY_H
#define DDALERT_SUMMARY_H

#include <jansson.h>

#include "libcommon/core/memory.h"

enum outcome {
    OUTCOME_PASSED,
    OUTCOME_RECOVERED,
    OUTCOME_ACCEPTED,
    OUTCOME_FAILED,
    OUTCOME_STILL_FAILING,
    OUTCOME_ERROR,
    OUTCOME_PENDING,
    OUTCOME_SKIPPED,
    OUTCOME_UNRECORDED,
    OUTCOME_COUNT,
};

/* Start it as {0}. */
struct summary {
    size_t counts[OUTCOME_COUNT];
    size_t program_errors;
    json_t *blocked; /* for each check that its latest coverage calls blocked, the run to blame */
};

#define auto_summary struct summary DD_CLEANUP(summary_free)

/* Counts a record, and says the notes of a PASS on standard error. */
void summary_add(struct summary *summary, const json_t *record);
/* Says it on standard error. */
void summary_say(const struct summary *summary);
void summary_free(struct summary *summary);

#endif
