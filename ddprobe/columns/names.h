/* The half of pairing.c that deals in names: which columns a definition selects, and their twins.
 */
#ifndef DDPROBE_NAMES_H
#define DDPROBE_NAMES_H

#include "libcommon/catalog/table.h"
#include "libcommon/core/buf.h"

struct catalogs {
    const struct dd_definition *definition;
    const struct dd_table *tables; /* one for each side */
    const json_t *twins;           /* from names_pair() */
};

/* A new object, from each of the source's columns that has a twin in the target to its name. */
json_t *names_pair(const struct dd_table tables[DD_SIDES],
                   struct dd_session *const sessions[DD_SIDES]);

/* A name as the source spells it, or as given if the source lacks it. */
const char *names_resolve(const struct catalogs *in, const char *name);
/* Appends the name, unless it is NULL or there already. */
void names_add(json_t *names, const char *name);

/* These two return new arrays of resolved names. The key's is empty for a table without one. */
json_t *names_compared(const struct catalogs *in);
json_t *names_of_key(const struct catalogs *in);

/* These take a resolved name, and give NULL where there is none. */
const struct dd_column *names_column(const struct catalogs *in, enum dd_side side,
                                     const char *name);
const json_t *names_rule(const struct catalogs *in, const char *name);
const char *names_expression(const struct catalogs *in, enum dd_side side, const char *name);

/* Appends " (did you mean …?)" if that side has a column whose name is near the absent one. */
void names_suggest(struct dd_buf *out, const struct catalogs *in, enum dd_side side,
                   const char *name);
/* Sets, in `skipped`, why each of the source's columns that is not among `names` is not. */
void names_explain_skipped(const struct catalogs *in, const json_t *names, json_t *skipped);
/* Warns of each option that names no column, or none of `names`. */
void names_warn_unused(const struct catalogs *in, const json_t *names, json_t *warnings);

#endif
