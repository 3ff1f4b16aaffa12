/*
 * A statement locks every partition that it may touch, and thousands of locks would starve the
 * server's other clients. So a table that has very many is read in slices: ranges of the column by
 * which it is partitioned. The first and the last are open, so the slices hold every row once,
 * whatever becomes of the partitions meanwhile.
 */
#ifndef DDPROBE_PARTITIONS_H
#define DDPROBE_PARTITIONS_H

#include "ddprobe/scan/scope.h"

/* Some neighbouring partitions. */
struct slice_range {
    size_t first, end;
};

/* Lists the side's partitions in the scope, if there are very many and they can be sliced. */
int partitions_read(struct scope *scope, enum dd_side side, struct dd_session *session,
                    struct dd_error *err);
/* Whether the field is the column by which that side's listed partitions go. */
bool partitions_go_by(const struct scope *scope, const struct field *field, enum dd_side side);
/* Those that the whole table reaches, or else the window and the part. Empty if they are few. */
struct slice_range partitions_reached(const struct scope *scope, enum dd_side side, bool in_window);
/* Whether a statement about the window would lock too many, unless it names a few of them. */
bool partitions_are_many(const struct scope *scope, enum dd_side side);
/*
 * Takes the next slice off `left`, and returns its condition, which the caller frees. `tables` is
 * set to the number of tables that hold it.
 */
char *partitions_take_slice(const struct wording *wording, struct slice_range *left, bool is_first,
                            int64_t *tables);

#endif
