/* One table's data_diff block, with its tap's defaults, as a definition. */
#ifndef DDCONF_TABLE_H
#define DDCONF_TABLE_H

#include "ddconf/catalog.h"
#include "ddconf/names.h"

/* A name is NULL where it was missing or bad, which has been reported. */
struct table_context {
    const char *tap_id, *target_id, *source_schema, *target_schema;
    enum name_case target_case;
    const struct node *defaults_node; /* may be NULL */
    json_t *defaults;
};

void table_define(struct catalog *catalog, const struct table_context *context,
                  const struct node *table);

#endif
