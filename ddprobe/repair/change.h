/* What repairs one key, and the constants and conditions that it is made of. */
#ifndef DDPROBE_REPAIR_CHANGE_H
#define DDPROBE_REPAIR_CHANGE_H

#include "ddprobe/repair/reread.h"

enum state {
    BEFORE,
    AFTER,
    STATES,
};

/* One statement, on some rows that are identical. */
struct edit {
    enum edit_kind kind;
    int64_t rows;
    json_t *sql;            /* its pieces; see orders.h */
    json_t *values[STATES]; /* the constant of each column that is known; NULL where no row is */

    /* Where the subject has loose columns: a hash of the others, and the rows that share them. */
    uint64_t likeness[STATES];
    char *alike;
};

/* Set the first three, and start the rest as 0. */
struct change {
    const struct subject *subject;
    char *label; /* the key and what is wrong with it, for people */
    bool is_missing;
    struct edit *edits;
    size_t edit_count;
    char *refusal; /* why the key cannot be repaired; if set, no edit may be used */

    /* What survey.c adds. */
    struct dd_buf ties;
    json_t *guards; /* for each tie, the rows of which the plan may expect a number; or null */
};

void change_free(struct change *change);
/* Keeps the first reason, and returns -1. */
int change_refuse(struct change *change, const char *format, ...) DD_PRINTF(2, 3);

/* These fail, with -1 or NULL, by setting the refusal. `column` counts the subject's pairs. */

/* Gives the target's cell for that of the source's row, with its bytes in `room`. */
int change_translate(struct change *change, size_t column, const struct stored_row *source,
                     struct dd_cell *cell, struct dd_buf *room);
/* The SQL for a cell of the target's type, which the caller frees. */
char *change_constant(struct change *change, const struct column_pair *pair,
                      const struct dd_cell *cell);
/* Adds to a conjunction that the target's column holds exactly the cell. */
int change_add_identical(struct change *change, struct dd_buf *condition, size_t column,
                         const struct dd_cell *cell);
/* Likewise for a column of the key, but however a loader might spell the source's value. */
int change_add_equal(struct change *change, struct dd_buf *condition, size_t column,
                     const struct stored_row *source, const struct dd_cell *cell);

#endif
