/*
 * Finds the extra row that is an older version of a missing one, so that it can be updated, and
 * keep its children and the columns that only the target has. That is a row whose key the target's
 * collation calls the same or, without a key, one that agrees in at least half of its columns.
 */
#ifndef DDPROBE_REPAIR_PARTNERS_H
#define DDPROBE_REPAIR_PARTNERS_H

#include "ddprobe/repair/reread.h"

struct partners;

/* NULL if no two of this table's rows can be partners, or if nothing would be gained. */
struct partners *partners_new(const struct subject *subject, struct connections *connections);
void partners_free(struct partners **partners);

/* Keeps a key that has just one row, and says 1; says 0 of any other key, or -1. */
int partners_add(struct partners *partners, const struct key_rows *rows, struct dd_error *err);
/* Visits each pair under the key of its source's row, and then each row that is left alone. */
int partners_each(struct partners *partners, key_rows_visitor *visit, void *context,
                  struct dd_error *err);

#endif
