/* The buckets in which the two sides differ, narrowed down until they are cheap to read. */
#ifndef DDPROBE_REGIONS_H
#define DDPROBE_REGIONS_H

#include "ddprobe/scan/scan.h"

/* One side's account of a bucket that the scan could not prove equal. */
struct account {
    struct bucket scanned;
    int64_t expected; /* a fetch that returns fewer rows than this must be explained */
    int64_t fetched;  /* by the latest reading */
    uint64_t sum;     /* of a hash of each of those rows */
    uint32_t reading; /* how often it has been read; only the latest counts */
    bool wanted;      /* it is due to be read, or counted */
};

struct mismatch {
    size_t bucket;
    struct account side[DD_SIDES];
    int64_t allowed[DD_SIDES]; /* the rows first fetched, less those that look-ups found gone */
};

/* The mismatches of one scan. No row lies in two regions. */
struct region {
    struct region *next;
    struct layout layout;
    const struct bucket_set *within; /* the buckets of another region that it divides, or NULL */
    struct mismatch *mismatches;     /* ascending */
    size_t count;
    bool stirred; /* that bucket lost or changed rows between the two scans */

    struct bucket_set divided; /* what `within` points to */
    size_t *divided_buckets;
};

/*
 * Lists the scan's mismatches. If `narrow`, it scans oversized ones again, more finely, where that
 * pays. `regions` starts NULL, and is to be freed even after a failure.
 */
int regions_find(const struct reader *reader, const struct scan *scan, bool narrow,
                 struct region **regions, struct dd_error *err);
void regions_free(struct region **regions);

/* Whether either side is a warehouse, where each pass over the table costs money. */
bool scope_bills_scans(const struct scope *scope);

/* NULL if that bucket is none of the region's mismatches. */
struct mismatch *region_mismatch(const struct region *region, size_t bucket);
/* Whether both sides can read the region's buckets through an index. */
bool region_is_indexed(const struct scope *scope, const struct region *region);
/* The larger side's rows, as scanned. */
int64_t mismatch_rows(const struct mismatch *mismatch);
/* Whether two counts show that no row has left the bucket: it is the same, or the target's grew. */
bool bucket_kept_its_rows(enum dd_side side, struct bucket before, struct bucket after);

#endif
