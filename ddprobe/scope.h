/* What a run reads, in each side's SQL: the table, its columns, the filter and the window. */
#ifndef DDPROBE_SCOPE_H
#define DDPROBE_SCOPE_H

#include "ddprobe/columns/pairing.h"
#include "ddprobe/scan/field.h"
#include "libcommon/record/job.h"

struct scope_side {
    const struct dd_table *table;
    const struct dd_session *session; /* the first connection's */
    char *filter; /* which rows exist at all: --where and soft deletes; may be NULL */
    char *window; /* which of them this run owns; may be NULL */
};

struct scope {
    const struct dd_definition *definition;
    const struct pairing *pairing;
    struct field *fields; /* one for each of the pairing's pairs */
    const struct field *timestamp;
    struct scope_side side[DD_SIDES];
    dd_instant start;  /* of the window, or DD_NO_INSTANT */
    dd_instant cutoff; /* where the window ends; DD_NO_INSTANT without a timestamp */
};

/* Fixes the cutoff, and words the SQL on the idle sessions. Free the scope even after a failure. */
int scope_make(struct scope *scope, const struct dd_job *job, const struct pairing *pairing,
               const struct dd_table tables[DD_SIDES], struct dd_session *const sessions[DD_SIDES],
               struct dd_error *err);
void scope_free(struct scope *scope);

/* Whether the field leads a usable index on that side. */
bool scope_is_indexed(const struct scope *scope, const struct field *field, enum dd_side side);
/* Whether the window has a start, so that it may be a small part of the table. */
bool scope_is_windowed(const struct scope *scope);
/* Whether a check needs that side's distinct keys counted, because no index vouches for them. */
bool scope_counts_distinct(const struct scope *scope, enum dd_side side);
/* The latest time that is not in the future, allowing for clocks that disagree. */
dd_instant scope_present(void);

#endif
