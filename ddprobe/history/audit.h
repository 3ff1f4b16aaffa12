/* An audit's part in the search: it holds each difference against the last audit's fingerprints. */
#ifndef DDPROBE_AUDIT_H
#define DDPROBE_AUDIT_H

#include "ddprobe/claim.h"
#include "ddprobe/compare/verdict.h"
#include "ddprobe/history/fingerprints.h"
#include "libcommon/record/job.h"

/* Start it as {0}. */
struct audit {
    const struct dd_job *job;
    const struct verdict *verdict; /* for its cutoff, which the comparison fixes */
    bool has_fingerprints;
    struct fingerprints fingerprints;
    double recalled_at; /* by dd_clock() */
    int64_t stuck, new_since;
    struct dd_error failure; /* of a fingerprint that could not be taken */
};

/* Only an audit that is claimed or inspected turns to the backend for fingerprints. */
int audit_begin(struct audit *audit, const struct dd_job *job, const json_t *record,
                struct claims *claims, const struct verdict *verdict, struct dd_error *err);
struct witness audit_witness(struct audit *audit);
/* Adds to the verdict what the fingerprints showed, and leaves this audit's for the next. */
void audit_end(struct audit *audit, struct claims *claims, struct verdict *verdict);
void audit_annotate(const struct audit *audit, json_t *result);
void audit_free(struct audit *audit);

#endif
