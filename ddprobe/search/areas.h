/* The places where the two sides differ, narrowed down until they are cheap to read. */
#ifndef DDPROBE_AREAS_H
#define DDPROBE_AREAS_H

#include "ddprobe/scan/scan.h"

/* The differing buckets of one scan. No row lies in two areas. */
struct area {
    struct area *next;
    struct grid grid;
    char *within[DD_SIDES];
    size_t count;
    size_t *slots; /* ascending */
    int64_t *rows; /* for each of them */
};

/* Scans oversized buckets again with finer grids. `areas` starts NULL, and is freed either way. */
int areas_find(struct comparison *comparison, const struct scan *scan, struct area **areas,
               struct dd_error *err);
void areas_free(struct area **areas);

#endif
