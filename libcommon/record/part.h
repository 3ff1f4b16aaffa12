/*
 * A part is a range of a table's axis, which is a column of its key. Positions on any axis are
 * integers. In a record it is {"axis", "from", "to", "rows"}, with null for an open end.
 */
#ifndef DD_PART_H
#define DD_PART_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include "libcommon/core/error.h"

#define DD_OPEN_START INT64_MIN
#define DD_OPEN_END INT64_MAX

struct dd_part {
    const char *axis; /* borrowed; NULL if none has been chosen, and then both ends are open */
    int64_t from, to; /* `to` is outside it. NULLs belong to the part whose start is open */
    int64_t rows;     /* how many the next part should hold; 0 if that is not known */
};

#define DD_WHOLE_TABLE ((struct dd_part){.from = DD_OPEN_START, .to = DD_OPEN_END})

/* Reads the record's `part`. Without one, that is the whole table. */
int dd_part_read(const json_t *record, struct dd_part *part, struct dd_error *err);
json_t *dd_part_json(const struct dd_part *part);
json_t *dd_part_bound_json(int64_t bound);
bool dd_part_is_whole(const struct dd_part *part);
/* Whether a row could lie in both, as it can if their axes differ. */
bool dd_parts_overlap(const struct dd_part *one, const struct dd_part *other);

#endif
