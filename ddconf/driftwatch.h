/* The one-file config, in driftwatch's format, as definitions. */
#ifndef DDCONF_DRIFTWATCH_H
#define DDCONF_DRIFTWATCH_H

#include "ddconf/catalog.h"

/* Adds what the catalog selects. What is wrong goes to the config's problems. */
void driftwatch_read(struct catalog *catalog, const struct node *root);
/* connections.SIDE, or an error. */
const struct node *driftwatch_side(const struct node *root, const char *side);

#endif
