/* What a run reads, in each side's SQL: the table, its columns, the filter and the window. */
#ifndef DDPROBE_SCOPE_H
#define DDPROBE_SCOPE_H

#include "ddprobe/columns/pairing.h"
#include "ddprobe/scan/field.h"
#include "ddprobe/scan/marks.h"
#include "libcommon/record/job.h"

struct partition {
    int64_t from;   /* its least position; see axis.h */
    int64_t tables; /* that hold its rows */
};

struct scope_side {
    const struct dd_table *table;
    const struct dd_session *session; /* the first connection's */
    char *filter;         /* which rows exist at all: the conditions and the marks; may be NULL */
    char *window;         /* which of them this run owns; may be NULL */
    char *part;           /* which of those lie in its part; may be NULL */
    bool window_is_loose; /* the timestamp is text, so scope_owns() must see each row of `window` */

    /* In order, if there are very many; see partitions.h. */
    struct partition *partitions;
    size_t partition_count;
    struct field partitioned_by; /* the column paired with itself */
};

enum {
    CUTS_AHEAD = 16
};

/* Fractions of a whole, from 0 to 1. */
struct share {
    double from, to;
};

/* See part.c. Without a name, the scope is not narrowed to a part. */
struct scope_part {
    char *name; /* of the axis, which `range` borrows */
    const struct field *axis;
    struct dd_part range;
    int64_t size, rows;        /* how many it was meant to hold, and about how many it does */
    int64_t ahead[CUTS_AHEAD]; /* where later parts might end */
    size_t ahead_count;
    struct share pages; /* those that fall to it; see heap.c */
};

struct scope {
    const struct dd_definition *definition;
    const struct pairing *pairing;
    struct field *fields; /* one for each of the pairing's pairs */
    const struct field *timestamp;
    struct scope_side side[DD_SIDES];
    struct marks marks;
    bool audit;
    struct scope_part part;

    /*
     * The run owns the rows from `start` up to `end`, either of which may be DD_NO_INSTANT. With no
     * start it also owns those with no time; and from `resumes` on, those in the future.
     */
    dd_instant start, end, resumes;
    dd_instant cutoff; /* the end, or the present less any grace; DD_NO_INSTANT with no timestamp */
    dd_instant pending_from; /* the cutoff, if the user put later rows outside the run; or none */

    json_t *notes, *warnings; /* arrays of sentences */
};

/* What it takes to word SQL for one side. */
struct wording {
    const struct scope *scope;
    enum dd_side side;
    const struct dd_session *session; /* idle, for quoting */
    const char *key_hash;             /* the SQL that LAYOUT_CLASSES sorts rows by, if any */
};

/* The first step of survey_scope(): it fixes the cutoff and words the SQL, but asks nothing. */
int scope_make(struct scope *scope, const struct dd_job *job, const struct pairing *pairing,
               const struct dd_table tables[DD_SIDES], struct dd_session *const sessions[DD_SIDES],
               struct dd_error *err);
void scope_free(struct scope *scope);
/* Words a field anew, after its pair was amended. */
void scope_word_field(struct scope *scope, size_t index);
/* Takes over the sentence. */
void scope_add_note(struct scope *scope, char *note);

/* Whether a row with this timestamp, which may be DD_NO_INSTANT, is in the window. */
bool scope_owns(const struct scope *scope, dd_instant time);
/*
 * The condition that the timestamp is from `from` up to `to`, of which one may be DD_NO_INSTANT.
 * For text it holds for some rows on either side too. The session is idle, and the caller frees it.
 */
char *scope_between(const struct scope *scope, enum dd_side side, const struct dd_session *session,
                    dd_instant from, dd_instant to);
/* Whether the field leads a usable index on that side. */
bool scope_is_indexed(const struct scope *scope, const struct field *field, enum dd_side side);
/* Whether the window has a start, so that it may be a small part of the table. */
bool scope_is_windowed(const struct scope *scope);
/* Whether a filter or an expression seems to read a table, as each bucket's query would again. */
bool scope_has_subquery(const struct scope *scope, enum dd_side side);
/* Whether a check needs that side's distinct keys counted, because no index vouches for them. */
bool scope_counts_distinct(const struct scope *scope, enum dd_side side);
/* The latest time that is not in the future, allowing for clocks that disagree. */
dd_instant scope_present(void);

#endif
