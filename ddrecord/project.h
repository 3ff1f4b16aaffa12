/* ddconf's output, gathered and checked for completeness before any of it is imported. */
#ifndef DDRECORD_PROJECT_H
#define DDRECORD_PROJECT_H

#include <jansson.h>

#include "libcommon/core/error.h"

/* Start it as {0}. */
struct project {
    json_t *checks; /* name: {config_hash, definition, operating} */
    json_t *manifest;
};

/* Takes a definition or a manifest. */
int project_add(struct project *project, json_t *record, struct dd_error *err);
/* Fails unless a manifest came, and counts exactly the definitions before it. */
int project_check(const struct project *project, struct dd_error *err);
void project_free(struct project *project);

#endif
