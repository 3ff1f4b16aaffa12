/* The life of an attempt, as ddprobe --claim drives it. Every call is bounded in time. */
#ifndef DD_CLAIM_H
#define DD_CLAIM_H

#include <jansson.h>

#include "libcommon/backend/backend.h"

enum dd_claim {
    DD_CLAIM_FAILED,   /* the job is refused, or the backend fails */
    DD_CLAIM_LOST,     /* to another run or a newer revision, or for want of time */
    DD_CLAIM_NEEDLESS, /* another run has passed this part of the audit since it was planned */
    DD_CLAIM_WON,
};

/* Inserts the RUNNING attempt of a preflighted job. Unless the claim is won, `err` says why. */
enum dd_claim dd_backend_claim(struct dd_backend *backend, const json_t *job, struct dd_error *err);
int dd_backend_sign_of_life(struct dd_backend *backend, const char *run_id, struct dd_error *err);
/*
 * Commits a result with its effective attempt and coverage. Adds `coverage` to the record, and
 * `unconfirmed` to a FAIL that is not to be sent yet. `left_over` may be NULL. If the result covers
 * less than its job's part, that gets an array of the fields of a job for each piece of the rest.
 */
int dd_backend_finish(struct dd_backend *backend, json_t *result, json_t **left_over,
                      struct dd_error *err);
/* Gives a check of the table "*" these members. Returns the `left_over` for those that are new. */
json_t *dd_backend_list_members(struct dd_backend *backend, const json_t *job, json_t *members,
                                struct dd_error *err);
/* Commits an `acceptance` record, and adds `coverage` to it. */
int dd_backend_accept(struct dd_backend *backend, json_t *acceptance, struct dd_error *err);

/* ddrecord/functions/fingerprints.sql gives the fields. */
json_t *dd_backend_recall_fingerprints(struct dd_backend *backend, const json_t *job,
                                       struct dd_error *err);
int dd_backend_store_fingerprints(struct dd_backend *backend, const json_t *seen,
                                  struct dd_error *err);

#endif
