/* The SQL that repairs one key, and the constants and conditions that it is made of. */
#ifndef DDPROBE_SCRIPT_H
#define DDPROBE_SCRIPT_H

#include "ddprobe/repair/reread.h"

/* In this order, no statement needs a unique value that a later one sets free. */
enum statement_kind {
    STATEMENT_DELETE,
    STATEMENT_UPDATE,
    STATEMENT_INSERT,
    STATEMENT_KINDS,
};

/* What repairs one key. Set the subject, and start the rest as 0. */
struct script {
    const struct subject *subject;
    struct dd_buf sql[STATEMENT_KINDS];
    char *refusal; /* why the key cannot be repaired; if set, none of the SQL may be used */
};

void script_free(struct script *script);
/* Keeps the first reason, and returns -1. */
int script_refuse(struct script *script, const char *format, ...) DD_PRINTF(2, 3);

/* These fail, with -1 or NULL, by setting the refusal. `column` counts the subject's pairs. */

/* Gives the target's cell for that of the source's row, with its bytes in `room`. */
int script_translate(struct script *script, size_t column, const struct stored_row *source,
                     struct dd_cell *cell, struct dd_buf *room);
/* The SQL for a cell of the target's type, which the caller frees. */
char *script_constant(struct script *script, const struct column_pair *pair,
                      const struct dd_cell *cell);
/* Adds to a conjunction that the target's column holds exactly the cell. */
int script_add_identical(struct script *script, struct dd_buf *condition, size_t column,
                         const struct dd_cell *cell);
/* Likewise for a column of the key, but however a loader might spell the source's value. */
int script_add_equal(struct script *script, struct dd_buf *condition, size_t column,
                     const struct stored_row *source, const struct dd_cell *cell);

#endif
