/* What binds a write to the target's table, as SQL that the target can run. */
#ifndef DDPROBE_REPAIR_CONSTRAINTS_H
#define DDPROBE_REPAIR_CONSTRAINTS_H

#include "ddprobe/repair/plan.h"
#include "libcommon/catalog/table.h"

enum constraint_kind {
    CONSTRAINT_UNIQUE,
    CONSTRAINT_PARENT,   /* a foreign key of this table */
    CONSTRAINT_CHILDREN, /* one that refers to it */
    CONSTRAINT_EXCLUSION,
    CONSTRAINT_CHECK,
    CONSTRAINT_FILLER, /* the default or the formula of the column that it is named for */
};

/* See DD_SQL_RULES for the meaning of each. */
struct constraint {
    enum constraint_kind kind;
    char *name, *owner, *filter, *searched;
    json_t *parts, *searched_parts;
    bool flag;

    json_t *columns; /* the names of those that the parts and the filter may use */
    char *held;      /* of a foreign key, its row for DD_SQL_HOLD_KEYS */
    json_t *recent;  /* of an exclusion, the latest batches of new rows, as SQL */
};

/* Start it as {0}. */
struct constraints {
    struct constraint *each;
    size_t count;
    char *barred[EDIT_KINDS]; /* why no such statement may be written, or NULL */
    unsigned triggered;       /* a bit for each kind that fires a trigger which can be held off */
    bool hides_triggers;
    json_t *counters; /* {column, name, descends}, and `last` if the role may see it */
    json_t *heirs;    /* {schema, name} for each table that inherits from this one */
    char *own_rows;   /* if there are heirs, the condition that a row is not theirs */
};

/* The letter by which a connector knows each kind of statement. */
extern const char edit_letters[EDIT_KINDS];

int constraints_read(struct constraints *constraints, struct dd_session *session,
                     const struct dd_table *table, struct dd_error *err);
void constraints_free(struct constraints *constraints);
void constraint_free(struct constraint *constraint);

/* What the target puts in the column by itself, if that can be known beforehand; or NULL. */
const struct constraint *constraints_filler(const struct constraints *constraints,
                                            const char *column);
/* The name of the column that this part is, borrowed; NULL for any other expression. */
const char *constraint_plain_column(const struct constraint *constraint, size_t part,
                                    const struct dd_session *session);

#endif
