/* One request to a PostgreSQL server and its answer, within a deadline kept on the client. */
#ifndef DD_EXCHANGE_H
#define DD_EXCHANGE_H

#include <libpq-fe.h>
#include <stdbool.h>
#include <stdint.h>

#include "libcommon/core/error.h"

struct dd_patience {
    int64_t seconds;
    bool heeds_signals;
};

/*
 * Returns the first result that is an error, else the last, for the caller to clear. NULL means
 * that the connection is of no further use. `argument` is $1, or NULL for a script.
 */
PGresult *dd_exchange(PGconn *connection, const char *sql, const char *argument,
                      struct dd_patience patience, struct dd_error *err);

#endif
