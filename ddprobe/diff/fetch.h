/* Reads the rows of differing buckets from both sides at once, and pairs them in flat memory. */
#ifndef DDPROBE_FETCH_H
#define DDPROBE_FETCH_H

#include "ddprobe/diff/keytable.h"
#include "ddprobe/diff/regions.h"

/* A place in a list of regions. */
struct cursor {
    const struct region *region; /* NULL at the end */
    size_t index;
};

/* The buckets from one cursor up to another, which hold about so many rows a side. */
struct span {
    struct cursor from, to;
    int64_t rows;
};

/* Returns -1 on failure, and 1 to stop early. */
typedef int suspect_visitor(void *context, const struct key_table *table,
                            const struct key_entry *entry, struct dd_error *err);

/* The span that starts at `from` and just reaches `rows`, or the end. */
struct span span_from(struct cursor from, int64_t rows);

/* Visits each key whose rows differ, and returns as the visitor does. Adds to `fetched`. */
int fetch_suspects(const struct reader *reader, const struct span *span, int64_t fetched[DD_SIDES],
                   suspect_visitor *visit, void *context, struct dd_error *err);

#endif
