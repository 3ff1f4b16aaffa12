/* The life of an attempt, as ddprobe --claim drives it. Every call is bounded in time. */
#ifndef DD_CLAIM_H
#define DD_CLAIM_H

#include <jansson.h>

#include "libcommon/core/error.h"

struct dd_backend;

/* Connects to $DD_BACKEND, else to the config's backend_db. `config` may be NULL. */
struct dd_backend *dd_backend_open(const char *config, struct dd_error *err);
/* Takes NULL. */
void dd_backend_close(struct dd_backend *backend);

/*
 * Inserts the RUNNING attempt of a preflighted job. Returns 1 when the claim is ours, 0 when it
 * is lost or superseded (`err` says which), and -1 when the job is refused or the backend fails.
 */
int dd_backend_claim(struct dd_backend *backend, const json_t *job, struct dd_error *err);
int dd_backend_sign_of_life(struct dd_backend *backend, const char *run_id, struct dd_error *err);
/*
 * Commits a result with its effective attempt and coverage. Adds `coverage` to the record, and
 * `unconfirmed` to a FAIL that is not to be sent yet.
 */
int dd_backend_finish(struct dd_backend *backend, json_t *result, struct dd_error *err);
/* Commits an `acceptance` record, and adds `coverage` to it. */
int dd_backend_accept(struct dd_backend *backend, json_t *acceptance, struct dd_error *err);

/* For the job of an audit. ddrecord/migrations/011_fingerprints.sql gives the fields. */
json_t *dd_backend_recall_fingerprints(struct dd_backend *backend, const json_t *job,
                                       struct dd_error *err);
int dd_backend_store_fingerprints(struct dd_backend *backend, const json_t *seen,
                                  struct dd_error *err);

#endif
