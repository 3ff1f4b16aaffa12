/*
 * A layout sorts rows into buckets, the same way on both sides. Buckets are numbered from
 * 0 to `count`; that last one, the outside, takes every row that no other does.
 */
#ifndef DDPROBE_LAYOUT_H
#define DDPROBE_LAYOUT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct field;

enum {
    BUCKET_ROWS = 256,
    BUCKETS_LIMIT = 65536
};

struct layout {
    enum {
        LAYOUT_NONE,    /* nothing but the outside */
        LAYOUT_RANGES,  /* of an axis's positions; see axis.h */
        LAYOUT_CLASSES, /* of the key's hash */
    } kind;
    size_t count;
    const struct field *axis; /* these are for ranges; a bucket's label is value / width */
    int64_t low, high, width;
    bool joined;         /* each range is hashed as one text; see server/joined.h */
    int64_t joined_rows; /* what a bucket was sized for, if it is or was; else 0 */
    size_t joined_limit; /* the most buckets that one statement may join */
};

/* How many buckets suit so many rows. */
size_t layout_buckets_for(int64_t rows);
/* The width that cuts low to high, inclusive, into at most about `buckets` ranges. */
int64_t layout_width_for(int64_t low, int64_t high, size_t buckets);
struct layout layout_of_ranges(const struct field *axis, int64_t low, int64_t high, int64_t width);
struct layout layout_of_classes(size_t buckets);

/* From the label that a server gave a bucket, NULL for the outside. False if there is none such. */
bool layout_find(const struct layout *layout, const char *label, size_t *bucket);
/* The bucket of a value on a range's axis. */
size_t layout_bucket_of(const struct layout *layout, int64_t value);
int64_t layout_label(const struct layout *layout, size_t bucket);
/* The least and the greatest value in a range's bucket. */
int64_t layout_low(const struct layout *layout, size_t bucket);
int64_t layout_high(const struct layout *layout, size_t bucket);

#endif
