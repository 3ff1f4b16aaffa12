/* The keys of a data_diff block or a comparison, each read by itself into a definition's field. */
#ifndef DDCONF_BLOCK_H
#define DDCONF_BLOCK_H

#include <jansson.h>

#include "ddconf/yaml/node.h"

/*
 * Reads `map` on top of `defaults`, either of which may be NULL, into a new object of the fields
 * that were given and were good. A frequency also brings longest_gap_seconds.
 */
json_t *block_read(const struct node *map, json_t *defaults);
/* Adds the check types and the columns that ddprobe would compare, where none were given. */
void block_complete(json_t *fields);

#endif
