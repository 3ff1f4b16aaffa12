/* What this host knows against a gate, and the backend does not know yet. */
#ifndef DDPLAN_LOCAL_H
#define DDPLAN_LOCAL_H

#include <jansson.h>

/*
 * A new object that gives a reason for some of the checks in these rows of dd_gates(): a FAIL that
 * waits in the spool, or a change to the project that has not been imported.
 */
json_t *local_objections(const char *config, const json_t *gates);

#endif
