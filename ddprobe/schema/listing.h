/* The tables of a schema on both sides, matched by name. */
#ifndef DDPROBE_LISTING_H
#define DDPROBE_LISTING_H

#include "ddprobe/request.h"

/* One table of the source. The names are borrowed from the listing. */
struct listed_table {
    const char *name[DD_SIDES]; /* the target's is NULL if it has no such table */
    int64_t rows;               /* the greater of the two estimates, or 0 */
};

/* Start it as {0}. */
struct listing {
    const char *schema[DD_SIDES]; /* as each catalog spells it */
    struct listed_table *tables;  /* those that --only and --skip let through, the largest first */
    size_t count;
    json_t *skipped, *only_in_target; /* names, in order */

    json_t *catalog[DD_SIDES];
};

/* Refuses, with exit 3, if a connector cannot list its tables or no table is left to compare. */
int listing_read(struct listing *listing, const struct request *request,
                 struct dd_session *const sessions[DD_SIDES], struct dd_error *err);
void listing_free(struct listing *listing);

/* The table's name on one side, which must have it. */
struct dd_table_name listing_name(const struct listing *listing, const struct listed_table *table,
                                  enum dd_side side);
/* A new definition of the default checks. It holds the request's URLs as they were given. */
json_t *listing_definition(const struct listing *listing, const struct listed_table *table,
                           const struct request *request);

#endif
