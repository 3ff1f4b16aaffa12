/* Looks suspects up by key, outside the window, on both sides. */
#ifndef DDPROBE_LOOKUP_H
#define DDPROBE_LOOKUP_H

#include "ddprobe/diff/keytable.h"
#include "ddprobe/method.h"

/* Whether a batch is as large as one statement should be. */
bool lookup_is_full(const struct scope *scope, const struct key_table *batch);

/*
 * Notes every row of the batch's keys in their entries, and adds to `fetched`. If `values` is not
 * NULL, then values[side][key] becomes an object of a row's values by column.
 */
int lookup_run(const struct reader *reader, struct key_table *batch, json_t *const *values,
               int64_t fetched[DD_SIDES], struct dd_error *err);

#endif
