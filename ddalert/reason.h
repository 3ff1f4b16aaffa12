/* Why a result failed, in words. Nothing here is escaped yet. */
#ifndef DDALERT_REASON_H
#define DDALERT_REASON_H

#include "ddalert/alert.h"

/* The reason, with no row's key in it. */
void reason_public(struct dd_buf *out, const struct alert *alert);
/* The values of a failed min_key or max_key, which are keys. */
void reason_keys(struct dd_buf *out, const struct alert *alert);
/*
 * Splits `reason`, which may be NULL, into what was found and the rest. What was found is that the
 * copy is behind, and which rows differ. It is told first, since the total that tripped can
 * mislead: a lost update moves a row out of its window, and so shows up as a wrong row_count.
 */
void reason_split(const struct alert *alert, const char *reason, struct dd_buf *found,
                  struct dd_buf *rest);

#endif
