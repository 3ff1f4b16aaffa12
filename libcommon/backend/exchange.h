/* Requests to a PostgreSQL server and their answer, within a deadline kept on the client. */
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

/* A statement whose $1 is `argument`. Without one, and sent alone, it may be a whole script. */
struct dd_request {
    const char *sql, *argument;
    bool is_wanted; /* its rows are the answer */
};

/*
 * Sends the requests in one round trip. Returns the first result that is an error, else the last of
 * the wanted request, for the caller to clear; `failed` gets the place of the request that erred.
 * NULL means that the connection is of no further use.
 */
PGresult *dd_exchange(PGconn *connection, const struct dd_request *requests, size_t count,
                      struct dd_patience patience, size_t *failed, struct dd_error *err);

#endif
