/* Why a result failed, in words. Nothing here is escaped yet. */
#ifndef DDALERT_REASON_H
#define DDALERT_REASON_H

#include <jansson.h>

#include "libcommon/core/buf.h"

/* The reason, which may be NULL, with no row's key in it. */
void reason_public(struct dd_buf *out, const char *reason, const json_t *results);
/* The values of a failed min_key or max_key, which are keys. */
void reason_keys(struct dd_buf *out, const json_t *results);

#endif
