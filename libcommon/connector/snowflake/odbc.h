/*
 * The ODBC calls. Under the C locale Snowflake's drivers replace whatever is not ASCII, so such
 * text goes through ODBC's UTF-16 functions, and everything else through the plain ones.
 */
#ifndef DD_SNOWFLAKE_ODBC_H
#define DD_SNOWFLAKE_ODBC_H

#include <pthread.h>
#include <sql.h>
#include <stdatomic.h>

#include "libcommon/connector/ddconnector.h"
#include "libcommon/core/error.h"

/* Start it as {0}. */
struct dd_odbc {
    SQLHENV environment;
    SQLHDBC connection;
    SQLHSTMT statement;
    bool connected;
    atomic_bool cancelled;
    pthread_mutex_t lock; /* guards `executing` */
    bool executing;
};

/* Those that can fail fill in the fault, and return -1. */
int dd_odbc_start(struct dd_odbc *odbc, struct dd_fault *fault);
/* The name under which version 4 is registered, else that of version 3, else NULL. */
const char *dd_odbc_find_driver(const struct dd_odbc *odbc);
int dd_odbc_connect(struct dd_odbc *odbc, const char *login, struct dd_fault *fault);
/* `wide` reads cells that may not be ASCII. A NULL sink drops the rows. */
int dd_odbc_run(struct dd_odbc *odbc, const char *sql, bool wide, dd_row_sink *sink, void *context,
                struct dd_fault *fault);
/* From any thread. The statement under way fails, and so does every later one. */
void dd_odbc_cancel(struct dd_odbc *odbc);
void dd_odbc_close(struct dd_odbc *odbc);

#endif
