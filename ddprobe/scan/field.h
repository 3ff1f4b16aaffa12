/* A field is a source column and a target column that are compared, with the SQL to read each. */
#ifndef DDPROBE_FIELD_H
#define DDPROBE_FIELD_H

#include "ddprobe/columns/pairing.h"
#include "libcommon/connector/session.h"

/* One side of a field. */
struct reading {
    const struct dd_column *column;
    const struct dd_session *session; /* may be NULL */
    const struct dd_dialect *dialect;
    char *raw;  /* the column itself, or its expression */
    char *cell; /* what a stream selects, if `session` is set */
    char *
        text; /* what the server hashes: its canonical text, unless narrow; NULL with no SQL form */
    char *wire; /* see value.h; NULL too if the recipe is narrow */
};

struct field {
    const char *name;
    struct rule rule;
    struct reading side[DD_SIDES];
};

/* Words one side of a pair on that side's idle session. */
void field_word(struct field *field, const struct column_pair *pair, enum dd_side side,
                const struct dd_session *session);
/*
 * Words one side, given the rule, the column and an expression for its value. False when it has no
 * wire text, because of its rule or because the dialect lacks a phrase.
 */
bool field_bind(struct field *field, enum dd_side side, const struct dd_dialect *dialect,
                const char *raw);
void field_free(struct field *field);

/* An expression that is NULL exactly when the field is, or NULL if there is none. Borrowed. */
const char *field_nullness(const struct field *field, enum dd_side side);
/* Whether the column can be searched through an index, with field_constant(). */
bool field_is_searchable(const struct field *field, enum dd_side side);
/* Whether both sides' columns hold the very instants that are compared, and SQL can count them. */
bool field_is_time_axis(const struct field *field);

/* These return SQL that the caller frees. */

/* What the recipe makes of another expression of the column's type; or NULL. */
char *field_text_of(const struct field *field, enum dd_side side, const char *value);
/* The wire text, even if narrow, of another expression of the column's type; or NULL. */
char *field_wire_of(const struct field *field, enum dd_side side, const char *value);
/*
 * For an IN list, the constants that the column equals if its wire text is `wire`; NULL if there is
 * none to trust. A plain column has only one.
 */
char *field_constant(const struct field *field, enum dd_side side, const struct dd_session *session,
                     const char *wire);
/* The least value of the column, a timestamp or a count of units, that is not before the instant.
 */
char *field_moment(const struct field *field, enum dd_side side, const struct dd_session *session,
                   int64_t instant);

#endif
