/* The places where the two sides differ, narrowed down until they are cheap to read. */
#ifndef DDPROBE_REGIONS_H
#define DDPROBE_REGIONS_H

#include "ddprobe/scan/scan.h"

/* The differing buckets of one scan. No row lies in two regions. */
struct region {
    struct region *next;
    struct layout layout;
    struct bucket_set divided; /* the one bucket of another region that this one divides, if any */
    size_t divided_bucket;
    const struct bucket_set *within;
    size_t count;
    size_t *buckets; /* ascending */
    int64_t *rows;   /* for each of them */
};

/* Scans oversized buckets again, more finely. `regions` starts NULL, and is freed either way. */
int regions_find(const struct reader *reader, const struct scan *scan, struct region **regions,
                 struct dd_error *err);
void regions_free(struct region **regions);

#endif
