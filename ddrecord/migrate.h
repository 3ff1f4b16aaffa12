/* The backend's schema. */
#ifndef DDRECORD_MIGRATE_H
#define DDRECORD_MIGRATE_H

#include <jansson.h>

#include "libcommon/core/error.h"

/* As ddl_user, in one transaction: applies what is missing and grants `user` its rights. */
int migrate_backend(json_t *settings, struct dd_error *err);

#endif
