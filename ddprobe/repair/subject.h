/* The table that is to be repaired: which columns are written, and what rules a repair out. */
#ifndef DDPROBE_SUBJECT_H
#define DDPROBE_SUBJECT_H

#include "ddprobe/repair/constraints.h"
#include "ddprobe/scan/method.h"

/* Start it as {0}. */
struct subject {
    const struct scope *scope;
    struct dd_session *target; /* for quoting, while it is idle */
    bool same_engine;
    const struct constraints *constraints;
    char *written; /* the table without its heirs, as SQL */

    /* The comparison's own pairs, in their order, and then every other column that pairs. */
    const struct column_pair **pairs;
    size_t count;
    /* Without a key: for each pair, whether the target may hold the value in a spelling that SQL
       would not recognize, as a loader may reformat JSON. */
    bool *loose, has_loose;
    char **samples;       /* for each pair, a text whose style a new one should have; or NULL */
    bool has_own_columns; /* no statement sets them, so a deleted row would lose their values */

    char *refusal;           /* why no row can be repaired, or NULL */
    char *insert_refusal;    /* why none can be inserted, or NULL */
    struct dd_buf unwritten; /* the columns that both tables have and no statement sets */

    struct pairing wider; /* owns the further pairs */
    struct dd_definition wider_definition;
    struct dd_table tables[DD_SIDES]; /* shallow copies */
};

/* `excluded` lists the columns that the command line itself left out. Free it even on failure. */
int subject_make(struct subject *subject, const struct reader *reader,
                 const struct constraints *constraints, const json_t *excluded,
                 struct dd_error *err);
void subject_free(struct subject *subject);

/* Whether the target calls two keys the same only if the comparison does. */
bool subject_key_is_exact(const struct subject *subject);
/* Whether a change that respects the key cannot break the constraint. */
bool subject_key_settles(const struct subject *subject, const struct constraint *constraint);
/* What follows FROM in a subquery for those rows of a table, which the caller frees. */
char *subject_rows_of(const struct subject *subject, const char *table, const char *condition);
/* Whether the target's column stores something other than what it is given. */
bool pair_alters_values(const struct column_pair *pair);

/* Whether the target's client would take the start of this text, or any of it, for a template. */
bool client_reads_mark(const struct dd_dialect *dialect, const char *text);
bool client_rewrites(const struct dd_dialect *dialect, const char *text);

#endif
