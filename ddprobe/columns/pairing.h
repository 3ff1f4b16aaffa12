/* Which source column is compared with which target column, and by which rule. */
#ifndef DDPROBE_PAIRING_H
#define DDPROBE_PAIRING_H

#include "ddprobe/columns/rule.h"
#include "libcommon/catalog/table.h"
#include "libcommon/core/buf.h"

struct column_pair {
    const char *name; /* as the source spells it */
    struct rule rule;
    struct rule_inputs inputs; /* from which the rule was chosen */
    /* Where a side has an expression, these describe its result, and belong to no table. */
    const struct dd_column *column[DD_SIDES];
    const char *expression[DD_SIDES]; /* NULL for the column itself */
};

/* Why columns cannot be compared, in words, and what that rules out. */
struct schema_faults {
    struct dd_buf absent, incompatible;
    struct dd_buf unhashable; /* they are compatible, but --hash server cannot compare them */
    size_t selected, found[DD_SIDES];
    bool in_key, in_timestamp, in_values;
};

struct pairing {
    /* The key's columns, the timestamp unless it is in the key, and then the rest. */
    struct column_pair *pairs;
    size_t count, key_count;
    size_t compared_count; /* the first so many are hashed; the rest only had their types checked */
    const struct column_pair *timestamp;
    bool key_is_row;              /* the table has no key, so a row is known only by its values */
    bool key_is_unique[DD_SIDES]; /* by an index */
    bool keys_may_collapse; /* two of the source's keys may be one to the rule, and repeat in the
                               target */
    struct schema_faults faults;

    /* An object: for each column that is left out, one of "excluded", "masked", "not selected",
       "absent", "incomparable" and "unhashable". */
    json_t *skipped;
    json_t *notes, *warnings; /* arrays of sentences */

    json_t *names;            /* owns the pairs' names */
    struct dd_table *results; /* of the expressions; DD_SIDES for each name */
};

/* Says 0 if that side's server can hash the pair; else 1 and why not, or -1. */
typedef int pair_vet(const struct column_pair *pair, enum dd_side side, struct dd_session *session,
                     struct dd_buf *why, struct dd_error *err);

/*
 * Pairs the selected columns, noting those that cannot be paired; under --hash server, `vet`, if
 * not NULL, has a say too. The idle sessions are asked only for the types of expressions. It
 * borrows from the definition and the tables. Free the pairing even after a failure.
 */
int pairing_make(struct pairing *pairing, const struct dd_definition *definition,
                 const struct dd_table tables[DD_SIDES],
                 struct dd_session *const sessions[DD_SIDES], pair_vet *vet, struct dd_error *err);
void pairing_free(struct pairing *pairing);

/* Gives a pair of binary and text the rule for that spelling. */
void pairing_respell(struct column_pair *pair, enum spelling spelling);
/* That side's type as its owner declared it. */
const char *pairing_type_name(const struct column_pair *pair, enum dd_side side);

#endif
