/* The records that planning prints. */
#ifndef DDPLAN_JOBS_H
#define DDPLAN_JOBS_H

#include "ddplan/revision.h"

/* An attempt to be made. */
struct attempt {
    enum trigger trigger;
    dd_instant slot;
    const struct slot *follows; /* the part; or the window's latest attempt, or NULL */
    const char *reference;      /* for a remediation */
    bool reaches_back;          /* it is the first of the check's new windows in this plan */
    bool begins_audit;
    dd_instant yield_at; /* for a part: when the next window is due, or DD_NO_INSTANT */
};

json_t *job_new(const struct revision *revision, const struct attempt *attempt,
                struct dd_error *err);
/* The ERROR result that retires the abandoned attempt of an item of `running`; else NULL. */
json_t *abandoned_result(const json_t *revision_fields, const json_t *item);

#endif
