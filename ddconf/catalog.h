/* The finished definitions, held back until the whole config is known to be good. */
#ifndef DDCONF_CATALOG_H
#define DDCONF_CATALOG_H

#include <jansson.h>

#include "ddconf/yaml/node.h"

/* Start it as {0}, with what narrows it. */
struct catalog {
    const char *tap, *target;
    json_t *only;         /* the names of comparisons */
    enum secrets secrets; /* how far to look into connections and alert handlers */

    struct dd_buf records;
    json_t *lines; /* where each check was defined */
    size_t checked, unchecked;
    bool lacks_backend;
};

#define auto_catalog struct catalog DD_CLEANUP(catalog_free)

/* Brings `fields` to their one spelling, hashes them, and keeps the record. */
void catalog_add(struct catalog *catalog, json_t *fields, const struct node *place);
json_t *catalog_manifest(const struct catalog *catalog, const struct config *config);
void catalog_free(struct catalog *catalog);

#endif
