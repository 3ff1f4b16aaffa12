/*
 * A grid sorts rows into buckets, the same way on both sides. Buckets are numbered by slot, from
 * 0 to `count`; that last one, the outside, takes every row that no other does.
 */
#ifndef DDPROBE_GRID_H
#define DDPROBE_GRID_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct field;

enum {
    BUCKET_ROWS = 256,
    BUCKETS_LIMIT = 65536
};

struct grid {
    enum {
        GRID_NONE,    /* nothing but the outside */
        GRID_RANGES,  /* of an integer, or of a timestamp's seconds */
        GRID_CLASSES, /* of the key's hash */
    } kind;
    size_t count;
    const struct field *axis; /* these are for ranges; a bucket's label is value / width */
    int64_t low, high, width;
};

/* How many buckets suit so many rows. */
size_t grid_buckets_for(int64_t rows);
/* The width that cuts low to high, inclusive, into at most about `buckets` ranges. */
int64_t grid_width_for(int64_t low, int64_t high, size_t buckets);
struct grid grid_of_ranges(const struct field *axis, int64_t low, int64_t high, int64_t width);
struct grid grid_of_classes(size_t buckets);

/* From the label that a server gave a bucket, NULL for the outside. False if there is none such. */
bool grid_slot(const struct grid *grid, const char *label, size_t *slot);
int64_t grid_label(const struct grid *grid, size_t slot);
/* The least and the greatest value in a range's slot. */
int64_t grid_slot_low(const struct grid *grid, size_t slot);
int64_t grid_slot_high(const struct grid *grid, size_t slot);

#endif
