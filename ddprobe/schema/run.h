/* --schema: compares every table of a schema, several at a time, and sums them up. */
#ifndef DDPROBE_SCHEMA_RUN_H
#define DDPROBE_SCHEMA_RUN_H

#include "ddprobe/request.h"

int schema_run(const struct request *request, struct dd_error *err);

#endif
