/* The tables of some schemas on both sides, matched by name. */
#ifndef DD_LISTING_H
#define DD_LISTING_H

#include "libcommon/catalog/table.h"

#define DD_LARGE_OBJECTS "large objects"

/* Which tables are asked for. Each member is an array of strings, or NULL. */
struct dd_choice {
    json_t *schemas[DD_SIDES]; /* in pairs; without the source's, all that it has */
    json_t *only, *skip;       /* globs */
};

/* One table of the source. The names are borrowed from the listing. */
struct dd_listed {
    struct dd_table_name name[DD_SIDES];
    size_t schema; /* its place among the listing's */
    bool absent;   /* from the target, where it is then named as in the source */
    bool unfilled; /* the target's is a materialized view that was never refreshed */
    int64_t rows;  /* the greater of the two estimates, or 0 */
    /* Only for the table that stands for large objects: its key, and SQL for a digest of each. */
    const char *key, *digest;
};

struct dd_schemas {
    const char *name[DD_SIDES]; /* as each catalog spells it; NULL if the engine has none */
};

/* Start it as {0}. */
struct dd_listing {
    const struct dd_choice *choice;
    struct dd_schemas *schemas;
    size_t schema_count;
    struct dd_listed *tables; /* those that were chosen, by schema and name */
    size_t count;

    /*
     * What is not among them: arrays of names under skipped_tables, only_in_target, foreign_tables,
     * unpopulated_views, other_schemas and schemas_only_in_target, and of sentences under
     * not_compared.
     */
    json_t *left_out;
    bool may_be_short;      /* the source may have tables that could not be listed */
    struct dd_error hidden; /* set if that is for want of a grant */

    json_t *kept; /* what the names borrow from */
};

/* Refuses, with exit 3, if a connector cannot list its tables or no table is left to compare. */
int dd_listing_read(struct dd_listing *listing, const struct dd_choice *choice,
                    struct dd_session *const sessions[DD_SIDES], struct dd_error *err);
void dd_listing_free(struct dd_listing *listing);
/* Like strcmp(), by the source's names. */
int dd_listed_order(const struct dd_listed *one, const struct dd_listed *other);
/* Whether the globs let it through, by its name alone or after its schema's. */
bool dd_is_chosen(const struct dd_choice *choice, const char *schema, const char *name);

#endif
