/* A PipelineWise folder, as definitions. */
#ifndef DDCONF_PROJECT_H
#define DDCONF_PROJECT_H

#include "ddconf/catalog.h"

/* Adds what the catalog selects. What is wrong goes to the config's problems. */
void project_read(struct catalog *catalog, struct config *config);

#endif
