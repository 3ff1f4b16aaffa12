/* What the backend and the PostgreSQL connector both need from libpq. */
#ifndef DD_PQ_H
#define DD_PQ_H

#include <jansson.h>
#include <libpq-fe.h>

#include "libcommon/core/error.h"

/*
 * Connects with the given settings (see settings.h), in UTF-8, named after this program, and
 * gives up after ten seconds unless told otherwise. Sets nothing that would outlive a transaction.
 */
PGconn *dd_pq_connect(const json_t *settings, struct dd_error *err);

/*
 * Fills `err` from a failed result, or from the connection when `result` is NULL, and returns -1.
 * The server's words are kept only where they cannot quote a row's value.
 */
int dd_pq_fail(const PGconn *connection, const PGresult *result, struct dd_error *err);

#endif
