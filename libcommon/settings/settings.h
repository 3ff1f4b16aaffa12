/*
 * How to reach a database: a JSON object of strings. It holds secrets, so it is never emitted.
 *
 *   scheme                  postgres, mysql, snowflake, duckdb, or a plugin's
 *   host port user password dbname
 *   sslmode                 libpq's words, for every engine
 *   ssl_ca ssl_cert ssl_key a path, or PEM text
 *   path                    a database that is a file
 *   url                     a URL, whose parts fill in the settings that are not given
 *   conninfo                libpq's keyword=value form
 *   ddl_user ddl_password   the backend's owner
 *
 * and whatever else the connector knows. `ddconf --connection NAME` prints this object.
 */
#ifndef DD_SETTINGS_H
#define DD_SETTINGS_H

#include <jansson.h>
#include <stdbool.h>

#include "libcommon/core/error.h"

/* Whether this is tap:ID, target:ID, backend, source or target, as opposed to a URL. */
bool dd_is_connection_name(const char *text);

/* Resolves a connection's name through ddconf, or parses a URL. `config` may be NULL. */
json_t *dd_settings_load(const char *config, const char *name_or_url, struct dd_error *err);

/* A hand-made record may name its connections by URL; its result keeps only their labels. */
void dd_hide_passwords(json_t *result);

#endif
