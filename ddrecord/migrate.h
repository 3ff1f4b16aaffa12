/* The backend's schema. */
#ifndef DDRECORD_MIGRATE_H
#define DDRECORD_MIGRATE_H

#include <jansson.h>

#include "libcommon/core/error.h"

/* A copy of the backend's settings with which to connect as ddl_user. */
json_t *owner_settings(const json_t *settings);
/* As ddl_user, in one transaction: applies what is missing and grants `user` its rights. */
int migrate_backend(json_t *settings, struct dd_error *err);

#endif
