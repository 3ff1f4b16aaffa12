/* The rules for a YAML mapping's keys. */
#ifndef DDCONF_MAPPING_H
#define DDCONF_MAPPING_H

#include "ddconf/yaml/node.h"

/* The text of a node that stands as a key; NULL, with an error, when it cannot be one. */
const char *mapping_key(const struct node *key);
/* Applies the << merges, reports duplicate keys, and sorts the members. */
void mapping_finish(struct node *map);

#endif
