/* One table's data_diff block, with its tap's defaults, as a definition. */
#ifndef DDCONF_TABLE_H
#define DDCONF_TABLE_H

#include "ddconf/catalog.h"
#include "ddconf/names.h"

/* A name is NULL where it was missing or bad, which has been reported. */
struct table_context {
    const char *tap_id, *target_id, *source_schema, *target_schema;
    const char *source_place, *target_place; /* see place.h */
    json_t *listed_tables; /* by name in this schema, if it also has the table "*" */
    enum name_case target_case;
    const struct node *defaults_node; /* may be NULL */
    json_t *defaults;
};

/* A new string, target/tap/schema/table, with ? for a part that is NULL. */
json_t *table_check_name(const struct table_context *context, const char *table);
/* Whether this entry stands for every table that is not listed. It needs no data_diff block. */
bool table_is_every(const struct node *table);
/* Adds the table's definition to the catalog, or reports what is wrong with it. */
void table_define(struct catalog *catalog, const struct table_context *context,
                  const struct node *table);

#endif
