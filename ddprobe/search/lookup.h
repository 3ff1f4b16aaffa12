/* Looks suspects up by key, outside the window, on both sides. */
#ifndef DDPROBE_LOOKUP_H
#define DDPROBE_LOOKUP_H

#include "ddprobe/comparison/comparison.h"
#include "ddprobe/search/keyring.h"

/* Whether a batch is as large as one statement should be. */
bool lookup_is_full(const struct comparison *comparison, const struct keyring *batch);

/*
 * Notes every row of the batch's keys in their entries, and adds to `fetched`. If `values` is not
 * NULL, then values[side][key] becomes an object of a row's values by column.
 */
int lookup_run(struct comparison *comparison, struct keyring *batch, json_t *const *values,
               int64_t fetched[DD_SIDES], struct dd_error *err);

#endif
