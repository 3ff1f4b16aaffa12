/* The files of a PipelineWise project. */
#ifndef DDCONF_FOLDER_H
#define DDCONF_FOLDER_H

#include <jansson.h>

#include "ddconf/engine.h"

/* A new array of the paths of the taps' or targets' files, sorted. */
json_t *folder_list(struct config *config, enum role role);
/* Returns 1 having loaded config.yml, 0 when there is none, or -1. */
int folder_load_settings(struct document *document, struct config *config);
/*
 * Loads the tap or target with this id, reading and decrypting little else, and minding no
 * error that is not that file's. Returns 1, 0 when there is none, or -1.
 */
int folder_find(struct document *document, struct config *config, enum role role, const char *id);
/* "tap" or "target". */
const char *folder_role_name(enum role role);

#endif
