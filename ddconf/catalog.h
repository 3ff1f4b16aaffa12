/* The finished definitions, held back until the whole config is known to be good. */
#ifndef DDCONF_CATALOG_H
#define DDCONF_CATALOG_H

#include <jansson.h>

#include "ddconf/yaml/node.h"

/* Start it as {0}, with the options that select checks. */
struct catalog {
    const char *tap, *target, *check;
    json_t *only;         /* the names of comparisons */
    enum secrets secrets; /* how far to look into connections and alert handlers */

    struct dd_buf records;
    json_t *lines;                 /* where each check was defined */
    size_t checked, whole_schemas; /* the second counts those of the table "*" */
    json_t *unchecked;             /* the names of the tables that have no definition */
    json_t *unread_taps;   /* the ids of the taps that were skipped; null for one that has none */
    json_t *unread_checks; /* the names of their checks */
    bool lacks_backend;
};

#define auto_catalog struct catalog DD_CLEANUP(catalog_free)

/* Whether --check, if it was given, is this name or the part of it after some slash. */
bool catalog_selects(const struct catalog *catalog, const char *name);
/* Takes over `name`. */
void catalog_add_unchecked(struct catalog *catalog, json_t *name);
/* Keeps an import from deactivating the tap's stored checks; every tap's, if `id` is NULL. */
void catalog_add_unread_tap(struct catalog *catalog, const char *id);
/* Takes over `name`. */
void catalog_add_unread_check(struct catalog *catalog, json_t *name);
/* Brings `fields` to their one spelling, hashes them, and keeps the record. */
void catalog_add(struct catalog *catalog, json_t *fields, const struct node *place);
json_t *catalog_manifest(const struct catalog *catalog, const struct config *config);
void catalog_free(struct catalog *catalog);

#endif
