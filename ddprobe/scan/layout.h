/* Chooses a grid: ranges of something indexed if possible, and hash classes as the last resort. */
#ifndef DDPROBE_LAYOUT_H
#define DDPROBE_LAYOUT_H

#include "ddprobe/comparison/comparison.h"
#include "ddprobe/scan/grid.h"

/* The larger table's size by the catalog, or a guess. */
int64_t layout_expected_rows(const struct comparison *comparison);
/* A grid for the whole comparison. It asks the servers for nothing but the ends of an index. */
int layout_table(struct comparison *comparison, int64_t rows, struct grid *grid,
                 struct dd_error *err);
/* A finer grid for one slot of another, which is not GRID_CLASSES. */
int layout_slot(struct comparison *comparison, const struct grid *outer, size_t slot, int64_t rows,
                struct grid *grid, struct dd_error *err);

#endif
