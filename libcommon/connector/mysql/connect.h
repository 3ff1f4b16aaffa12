/* Reaching MySQL or MariaDB through libmariadb, and putting its errors into words. */
#ifndef DD_MYSQL_CONNECT_H
#define DD_MYSQL_CONNECT_H

#include <jansson.h>
#include <mysql.h>

#include "libcommon/core/error.h"

/* Connects in utf8mb4. What the settings leave out comes from ~/.my.cnf. */
MYSQL *dd_mysql_connect(const json_t *settings, struct dd_error *err);
/* Returns -1. The server's words are kept only where they cannot quote a row's value. */
int dd_mysql_fail(MYSQL *connection, struct dd_error *err);

#endif
