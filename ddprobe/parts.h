/* Compares a large table part after part, and makes one result of theirs. */
#ifndef DDPROBE_PARTS_H
#define DDPROBE_PARTS_H

#include "libcommon/record/part.h"

/* What is to be compared next. */
struct turn {
    struct dd_part part;
    int64_t found; /* rows of drift that the parts so far have found */
};

/*
 * Returns a new result for one part, which starts where the turn's does. It has no `part` if the
 * table proved to be a single one, or if it failed before a part was chosen.
 */
typedef json_t *part_comparer(void *context, const struct turn *turn);

/*
 * Prints a record for each part, and returns the table's result. `passed` is an array of earlier
 * results that need not be repeated, or NULL; see resume_passed().
 */
json_t *parts_compare(part_comparer *compare, void *context, const json_t *passed);

#endif
