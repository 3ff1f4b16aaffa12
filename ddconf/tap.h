/* The schemas and tables in one tap's file. */
#ifndef DDCONF_TAP_H
#define DDCONF_TAP_H

#include "ddconf/table.h"

/* Whether there is a data_diff block, or the table "*", anywhere under `node`. */
bool tap_has_checks(const struct node *node);
/* Adds each selected table to the catalog: as a definition, or as unchecked if it has no block. */
void tap_define_checks(struct catalog *catalog, struct table_context context,
                       const struct node *root);
/* Adds every table as unchecked, and finds no fault with any. */
void tap_list_unchecked(struct catalog *catalog, struct table_context context,
                        const struct node *root);

#endif
