/* Chooses what one side's pass over its table is cut along: an index, its pages, or nothing. */
#ifndef DDPROBE_CUT_H
#define DDPROBE_CUT_H

#include "ddprobe/scan/layout.h"
#include "ddprobe/scan/partitions.h"
#include "ddprobe/scan/snapshot.h"

enum {
    CUT_COLUMNS_LIMIT = 4,
    /* Sizes in cells, which are rows times columns. A wide row counts for more. */
    FIRST_CHUNK_CELLS = 250000,
    SAFE_CHUNK_CELLS = 4000000, /* what a server can be counted on to hash in about two seconds */
};

/* What a pass reads of one side's table. */
struct extent {
    const struct scope *scope;
    enum dd_side side;
    const struct layout *layout;   /* tells the key's range, if that is known; may be NULL */
    int64_t rows;                  /* an estimate */
    bool in_window;                /* it reads only a window that has a start */
    bool in_part;                  /* it reads only the scope's part */
    bool narrowed;                 /* it reads only some ranges of an index */
    struct slice_range partitions; /* those that it reaches, if they are very many */
    const struct share *pages;     /* if set, it reads only these, and needs no snapshot */
    bool is_slow;                  /* whatever its size, one statement or snapshot did not last */
};

/* With neither columns nor pages, the pass or each slice is one statement. */
struct cut {
    const struct dd_column *columns[CUT_COLUMNS_LIMIT]; /* the first few of an index */
    size_t column_count;
    bool nulls_first; /* as that index sorts them */
    int64_t pages;
    int64_t first_page, end_page; /* of those, the ones that are read */
    bool sliced;                  /* the above is done to each slice of the partitions in turn */
    bool stepped; /* its one column has no index, so it is cut at fixed steps and not at borders */
};

/* So many cells, in rows of this extent. */
int64_t extent_rows_in(const struct extent *extent, int64_t cells);
/* The rows that a chunk may be meant to hold, however full it proves. */
int64_t cut_safe_size(const struct cut *cut, const struct extent *extent);
/* A page of a partitioned table is that page of every partition. */
int64_t cut_rows_per_page(const struct cut *cut, const struct extent *extent);
/* Along the index that the field leads, as far as its columns stay put. It may have no columns. */
struct cut cut_along(const struct scope *scope, const struct field *field, enum dd_side side);
/* What the scope's parts are cut along, unless they are small. */
struct cut cut_for_part(const struct scope *scope, enum dd_side side);
/* Leaves the snapshot held if the cut is right only while it is. */
int cut_choose(struct cut *cut, const struct extent *extent, struct snapshot *snapshot,
               struct dd_error *err);

#endif
