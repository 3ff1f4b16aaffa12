/* Fetches the rows of the buckets that differ, a round at a time. */
#ifndef DDPROBE_ROUNDS_H
#define DDPROBE_ROUNDS_H

#include "ddprobe/diff/match.h"

/* A place among the mismatches of all regions. */
struct cursor {
    struct region *region; /* NULL at the end */
    size_t index;
};

struct rounds {
    const struct reader *reader;
    struct findings *findings;
    struct region *regions;
    bool key_is_row;
    bool may_repeat; /* a key can turn up in two rounds */

    struct cursor next;
    int64_t all_rows, rows; /* in all mismatches, and in the next round */
    int64_t growth, most;
};

/* Plans the rounds, and counts the regions' buckets in the findings. */
struct rounds rounds_plan(const struct reader *reader, struct region *regions, bool key_is_row,
                          struct findings *findings);
bool rounds_remain(struct rounds *rounds);
/* Adds the next round's rows to the matcher, and counts the buckets that it read in full. */
int rounds_fetch(struct rounds *rounds, struct matcher *matcher, struct dd_error *err);
/*
 * A row without a key changes its bucket whenever it is updated, and could so slip out of the
 * search unseen. So its buckets count as read only if a fresh count shows that no row has left.
 */
int rounds_check_rows_stayed(struct rounds *rounds, struct dd_error *err);

#endif
