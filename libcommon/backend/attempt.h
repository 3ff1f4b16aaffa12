/* What the backend is told of a job or result: chosen fields only, so that no key can reach it. */
#ifndef DD_ATTEMPT_H
#define DD_ATTEMPT_H

#include <jansson.h>
#include <stdbool.h>

#include "libcommon/core/error.h"

/* Whether this is a UUID in its usual spelling. Takes NULL. */
bool dd_is_uuid(const char *text);

/* The argument of dd_claim() for a job, and of dd_finish() for a result. */
json_t *dd_attempt_encode(const json_t *record, struct dd_error *err);
/* The argument of dd_accept(). */
json_t *dd_acceptance_encode(const json_t *record, struct dd_error *err);

#endif
