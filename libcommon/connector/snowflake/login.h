/* From settings to the connection string of Snowflake's ODBC driver. */
#ifndef DD_SNOWFLAKE_LOGIN_H
#define DD_SNOWFLAKE_LOGIN_H

#include <jansson.h>

#include "libcommon/connector/odbc/odbc.h"
#include "libcommon/core/error.h"

/* The name under which version 4 is registered, else that of version 3, else NULL. */
const char *dd_snowflake_find_driver(const struct dd_odbc *odbc);

/*
 * The string holds secrets; the caller frees it. `driver` is used when the settings name neither
 * a driver nor a dsn, and `key_file` stands for their private_key. Both may be NULL.
 */
char *dd_snowflake_login(const json_t *settings, const char *driver, const char *key_file,
                         struct dd_error *err);

#endif
