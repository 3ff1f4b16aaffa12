/* Results that wait in a spool, since the backend could not take them. Each file holds one. */
#ifndef DD_BACKLOG_H
#define DD_BACKLOG_H

#include <jansson.h>

#include "libcommon/record/spool.h"

/* As dd_spool_locate(), for the backend that dd_backend_open() would use. It runs no program. */
char *dd_backlog_locate(const char *config);
/* Keeps a result, marked as `late`, and without the keys that it may hold. */
int dd_backlog_keep(const char *config, const json_t *result, struct dd_error *err);

#endif
