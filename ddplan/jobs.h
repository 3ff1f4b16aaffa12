/* The records that planning prints. */
#ifndef DDPLAN_JOBS_H
#define DDPLAN_JOBS_H

#include "ddplan/revision.h"

/* An attempt to be made. */
struct attempt {
    enum trigger trigger;
    dd_instant slot;
    bool audit;
    const struct known_slot *follows; /* the slot's, or the audits', latest attempt; or NULL */
    const char *reference;            /* for a remediation */
};

json_t *job_new(const struct revision *revision, const struct attempt *attempt,
                struct dd_error *err);
/* The ERROR result that retires the abandoned attempt of an item of `slots`; else NULL. */
json_t *abandoned_result(const json_t *revision_fields, const json_t *item);

#endif
