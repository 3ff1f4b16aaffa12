/* The tables of a schema on both sides, matched by name. */
#ifndef DD_LISTING_H
#define DD_LISTING_H

#include "libcommon/catalog/table.h"

/* Which tables are asked for. */
struct dd_choice {
    const char *schema[DD_SIDES]; /* the target's is NULL if it is named like the source's */
    json_t *only, *skip;          /* globs, or NULL */
};

/* One table of the source. The names are borrowed from the listing. */
struct dd_listed {
    struct dd_table_name name[DD_SIDES];
    bool absent;  /* from the target, where it is then named as in the source */
    int64_t rows; /* the greater of the two estimates, or 0 */
};

/* Start it as {0}. */
struct dd_listing {
    const struct dd_choice *choice;
    const char *schema[DD_SIDES]; /* as each catalog spells it */
    struct dd_listed *tables;     /* those that were chosen, by name */
    size_t count;
    json_t *skipped, *only_in_target; /* names, in order */

    json_t *catalog[DD_SIDES];
};

/* Refuses, with exit 3, if a connector cannot list its tables or no table is left to compare. */
int dd_listing_read(struct dd_listing *listing, const struct dd_choice *choice,
                    struct dd_session *const sessions[DD_SIDES], struct dd_error *err);
void dd_listing_free(struct dd_listing *listing);
/* Like strcmp(), by the source's names. */
int dd_listed_order(const struct dd_listed *one, const struct dd_listed *other);

#endif
