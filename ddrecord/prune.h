/* ddrecord prune. */
#ifndef DDRECORD_PRUNE_H
#define DDRECORD_PRUNE_H

#include "libcommon/core/error.h"

/* As ddl_user: removes the passing runs of slots before that time, and reports how many. */
int prune_backend(const char *config, const char *before, struct dd_error *err);

#endif
