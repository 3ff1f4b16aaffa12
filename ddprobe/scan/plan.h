/* Chooses a layout: ranges of something indexed if possible, and hash classes as the last resort.
 */
#ifndef DDPROBE_PLAN_H
#define DDPROBE_PLAN_H

#include "ddprobe/scan/method.h"

enum {
    SMALL_TABLE_ROWS = 1000 /* so few are not sorted into buckets */
};

/* The larger table's size by the catalog, or a guess. */
int64_t plan_table_rows(const struct scope *scope);
/* The same, or the size of the part that the scope is narrowed to. */
int64_t plan_expected_rows(const struct scope *scope);
/* A layout for the whole comparison. It reads only a few entries at the ends of an index. */
int plan_table(const struct reader *reader, int64_t rows, struct layout *layout,
               struct dd_error *err);
/* A finer layout for one bucket of another, which is not LAYOUT_CLASSES. */
int plan_bucket(const struct reader *reader, const struct layout *outer, size_t bucket,
                int64_t rows, struct layout *layout, struct dd_error *err);

#endif
