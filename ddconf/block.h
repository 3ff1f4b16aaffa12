/* The keys of a data_diff block or a comparison, each read by itself into a definition's field. */
#ifndef DDCONF_BLOCK_H
#define DDCONF_BLOCK_H

#include <jansson.h>

#include "ddconf/yaml/node.h"

/* Start it as {0}. */
struct block {
    json_t *fields;      /* those that were given, and were good */
    int64_t longest_gap; /* of the frequency, in seconds */
};

#define auto_block struct block DD_CLEANUP(block_free)

/* Reads `map`, which may be NULL, on top of `defaults`, which may be too. */
void block_read(struct block *block, const struct node *map, const struct block *defaults);
void block_free(struct block *block);

#endif
