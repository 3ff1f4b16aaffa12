/* A grid in SQL. The functions leave it to the caller to free what they return. */
#ifndef DDPROBE_BUCKETS_H
#define DDPROBE_BUCKETS_H

#include "ddprobe/comparison/comparison.h"
#include "ddprobe/scan/grid.h"

/* A row's label. */
char *buckets_label(const struct comparison *comparison, const struct grid *grid,
                    enum dd_side side);
/* The condition that the axis lies from `low` to `high`, inclusive. */
char *buckets_between(const struct comparison *comparison, const struct field *axis,
                      enum dd_side side, int64_t low, int64_t high);
/* The condition that holds for exactly the rows in these slots, which ascend; NULL for all. */
char *buckets_condition(const struct comparison *comparison, const struct grid *grid,
                        enum dd_side side, const size_t *slots, size_t count);
/* Whether that condition goes through an index. */
bool buckets_are_indexed(const struct comparison *comparison, const struct grid *grid,
                         enum dd_side side);

#endif
