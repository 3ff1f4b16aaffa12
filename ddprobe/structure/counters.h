/* Whether the target's counters are far enough on. */
#ifndef DDPROBE_COUNTERS_H
#define DDPROBE_COUNTERS_H

#include "ddprobe/structure/match.h"

/*
 * Each appends a finding for each counter that is behind, and an advance: {counter, past,
 * descending}, with the quoted sequence or table, and the last value that it must not hand out.
 * They fail if the role may not read a counter.
 */

/* Those that fill the table's columns. It asks the idle session for each column's furthest value,
 * unless the object `edges` has that already. `source_since` are the source's features as read
 * after that, or none. */
int counters_of_table(const struct shapes *shapes, const struct dd_features *source_since,
                      struct dd_session *target, json_t *edges, json_t *findings, json_t *advances,
                      struct dd_error *err);
/* The sequences of a schema that fill no column. */
int counters_of_schema(const struct shapes *shapes, json_t *findings, json_t *advances,
                       struct dd_error *err);

/* Whether the table itself keeps its counters, which then have no name and move past whatever is
 * inserted. */
bool counters_follow_rows(const struct dd_features *features);

#endif
