/* What the backend is told of a job or result: chosen fields only, so that no key can reach it. */
#ifndef DD_ATTEMPT_H
#define DD_ATTEMPT_H

#include <jansson.h>
#include <stdbool.h>

#include "libcommon/core/error.h"

/* Whether this is a UUID in its usual spelling. Takes NULL. */
bool dd_is_uuid(const char *text);
/* Gives a job a new run_id. */
int dd_job_identify(json_t *job, struct dd_error *err);

/* The argument of dd_claim() for a job, and of dd_finish() for a result. */
json_t *dd_attempt_encode(const json_t *record, struct dd_error *err);
/* A copy of a result that dd_attempt_encode() has taken, fit to be kept on disk. */
json_t *dd_result_without_keys(const json_t *result);
/* Sets `key` to this host and process, as "host:pid". */
void dd_attempt_sign(json_t *object, const char *key);
/* The argument of dd_accept(). */
json_t *dd_acceptance_encode(const json_t *record, struct dd_error *err);

#endif
