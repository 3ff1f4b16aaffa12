/* The table that is to be repaired: which columns are written, and what rules a repair out. */
#ifndef DDPROBE_SUBJECT_H
#define DDPROBE_SUBJECT_H

#include "ddprobe/scan/method.h"

/* Start it as {0}. */
struct subject {
    const struct scope *scope;
    struct dd_session *target; /* for quoting, while it is idle */
    bool same_engine;

    /* The comparison's own pairs, in their order, and then every other column that pairs. */
    const struct column_pair **pairs;
    size_t count;

    char *refusal;           /* why no row can be repaired, or NULL */
    char *insert_refusal;    /* why none can be inserted, or NULL */
    struct dd_buf unwritten; /* the columns that both tables have and no statement sets */

    struct pairing wider; /* owns the further pairs */
    struct dd_definition wider_definition;
    struct dd_table tables[DD_SIDES]; /* shallow copies */
};

/* `excluded` lists the columns that the command line itself left out. Free it even on failure. */
int subject_make(struct subject *subject, const struct reader *reader, const json_t *excluded,
                 struct dd_error *err);
void subject_free(struct subject *subject);

#endif
