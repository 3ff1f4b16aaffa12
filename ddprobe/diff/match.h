/* Brings together the rows of both sides that have the same key, and compares them. */
#ifndef DDPROBE_MATCH_H
#define DDPROBE_MATCH_H

#include "ddprobe/diff/finding.h"
#include "ddprobe/diff/regions.h"

/* One key, and all that was added under it. It is borrowed for the visit. */
struct match {
    const char *key;
    struct version version[DD_SIDES];
    bool agrees;
    bool tolerated;      /* it agrees only because a rule allows some difference */
    const bool *changed; /* for each compared column */
    /* These are NULL where a side has no row. */
    const uint64_t *digests[DD_SIDES];   /* of each column outside the key */
    const char *const *values[DD_SIDES]; /* of each compared column, if they were kept */
    struct mismatch *mismatch[DD_SIDES]; /* where the row was fetched from, if it was */
    void *note;                          /* an aligned copy that the visitor may change, or NULL */
};

/* Returns 0 to go on, -1 on failure, or 1 to stop early. */
typedef int match_visitor(void *context, const struct match *match, struct dd_error *err);

struct matcher;

/* Of each value, `value_limit` bytes are kept, which may be 0 or SIZE_MAX. */
struct matcher *matcher_new(const struct reader *reader, size_t value_limit);
void matcher_free(struct matcher **matcher);
/* Whether rows must come with their values. */
bool matcher_needs_values(const struct matcher *matcher);

/* Notes come first. Once there is one, only the keys that have a note are visited. */
int matcher_add_note(struct matcher *matcher, const char *key, const void *note, size_t size,
                     struct dd_error *err);
/* A row from a mismatch is entered in its account. */
int matcher_add_row(struct matcher *matcher, enum dd_side side, const struct row *row,
                    struct mismatch *mismatch, struct dd_error *err);
int64_t matcher_rows(const struct matcher *matcher, enum dd_side side);

/* Visits every key, and returns as the visitor does. */
int matcher_each(struct matcher *matcher, match_visitor *visit, void *context,
                 struct dd_error *err);

#endif
