/* From a db_conn, backend_db or one-file connection to the settings that a connector takes. */
#ifndef DDCONF_CONNECTION_H
#define DDCONF_CONNECTION_H

#include <jansson.h>

#include "ddconf/engine.h"

/* The settings in a tap's or target's file; NULL after an error. */
json_t *connection_of_file(const struct node *root, enum role role);
/* The settings in `node`, which may be NULL, for the backend or one side of a one-file config. */
json_t *connection_of_backend(const struct node *node);
json_t *connection_of_side(const struct node *node);
/* Whether a config passes this setting on. */
bool connection_takes(const char *key, enum engine engine, enum role role);
/* Replaces whatever may hold a secret. */
void connection_mask(json_t *settings);

#endif
