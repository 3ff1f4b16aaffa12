/* Which source column is compared with which target column, and by which rule. No SQL is here. */
#ifndef DDPROBE_PAIRING_H
#define DDPROBE_PAIRING_H

#include "ddprobe/columns/rule.h"
#include "libcommon/connector/table.h"
#include "libcommon/core/buf.h"

struct column_pair {
    const char *name; /* as the source spells it */
    struct rule rule;
    const struct dd_column *column[DD_SIDES];
};

/* Why columns cannot be compared, in words, and what that rules out. */
struct schema_faults {
    struct dd_buf absent, incompatible;
    size_t selected, found[DD_SIDES];
    bool in_key, in_timestamp;
};

struct pairing {
    /* The key's columns, the timestamp unless it is in the key, and then the rest. */
    struct column_pair *pairs;
    size_t count, key_count;
    size_t compared_count; /* the first so many are hashed; the rest only had their types checked */
    const struct column_pair *timestamp;
    bool key_is_row;              /* the table has no key, so a row is known only by its values */
    bool key_is_unique[DD_SIDES]; /* by an index */
    struct schema_faults faults;
};

/* Pairs the selected columns, noting those that cannot be paired. It borrows from the tables. */
struct pairing pairing_make(const struct dd_definition *definition,
                            const struct dd_table tables[DD_SIDES],
                            const struct dd_dialect *const dialects[DD_SIDES]);
void pairing_free(struct pairing *pairing);

#endif
