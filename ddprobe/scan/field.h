/* A field is a source column and a target column that are compared, with the SQL to read each. */
#ifndef DDPROBE_FIELD_H
#define DDPROBE_FIELD_H

#include "ddprobe/columns/rule.h"
#include "libcommon/connector/session.h"

/* One side of a field. */
struct reading {
    const struct dd_column *column;
    const struct dd_dialect *dialect;
    char *raw;  /* the column itself */
    char *text; /* its canonical text */
    char *wire; /* see value.h */
};

struct field {
    const char *name;
    struct rule rule;
    struct reading side[DD_SIDES];
};

/*
 * Words one side, given the rule, the column and an expression for its value. False when the
 * dialect lacks a phrase that the rule needs.
 */
bool field_bind(struct field *field, enum dd_side side, const struct dd_dialect *dialect,
                const char *raw);
void field_free(struct field *field);

/* An expression that is NULL exactly when the field is. Borrowed. */
const char *field_nullness(const struct field *field, enum dd_side side);
/* Whether the column can be searched through an index, with field_constant(). */
bool field_is_searchable(const struct field *field, enum dd_side side);

/* These return SQL that the caller frees. */

/* The wire text of another expression of the column's type. */
char *field_wire_of(const struct field *field, enum dd_side side, const char *value);
/* A constant that the column equals if its wire text is `wire`; NULL if there is none to trust. */
char *field_constant(const struct field *field, enum dd_side side, const struct dd_session *session,
                     const char *wire);
/* A time as a constant for the column, which must be of FORM_MOMENT. */
char *field_moment(const struct field *field, enum dd_side side, const struct dd_session *session,
                   int64_t instant);

#endif
