/* Adds up the results of a table's parts. It is pure: nothing here talks to a server. */
#ifndef DDPROBE_MERGE_H
#define DDPROBE_MERGE_H

#include "libcommon/record/part.h"

/* Start it as {0}. */
struct merge {
    json_t *sum;
    int64_t parts, against; /* all of them, and those that did not pass */
    char *axis;
    int64_t reached; /* where the last part ended */
    bool broken;     /* some part did not start there, or was of another axis */
};

void merge_add(struct merge *merge, const json_t *result);
/* A new result for the whole table. It is an ERROR unless the parts covered the axis, in order. */
json_t *merge_result(const struct merge *merge);
/* The same where the rest could not be compared. `cause` is a result that says more, or NULL. */
json_t *merge_cut_short(const struct merge *merge, const char *why, const json_t *cause);
/* Leaves it as {0}. */
void merge_free(struct merge *merge);

#endif
