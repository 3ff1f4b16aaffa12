#include "libcommon/backend/exchange.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <string.h>

#include "libcommon/core/signals.h"
#include "libcommon/pq/pq.h"
#include "libcommon/time/instant.h"

/* Moves bytes both ways until a result can be had without blocking. */
static int await_result(PGconn *connection, struct dd_patience patience, double deadline,
                        struct dd_error *err)
{
    for (;;) {
        int unsent = PQflush(connection);
        if (unsent < 0)
            return dd_pq_fail(connection, NULL, err);
        if (!PQisBusy(connection))
            return 0;
        if (patience.heeds_signals && dd_stop_signal())
            return dd_fail(err, "stopped by %s", dd_stop_signal_name());
        if (dd_clock() > deadline)
            return dd_fail(err, "no answer within %" PRId64 " s", patience.seconds);

        struct pollfd server = {PQsocket(connection), unsent ? POLLIN | POLLOUT : POLLIN, 0};
        if (poll(&server, 1, 200) < 0 && errno != EINTR)
            return dd_fail(err, "cannot wait for an answer: %s", strerror(errno));
        if (!PQconsumeInput(connection))
            return dd_pq_fail(connection, NULL, err);
    }
}

static int send_request(PGconn *connection, const char *sql, const char *argument,
                        struct dd_error *err)
{
    bool sent = PQsetnonblocking(connection, 1) == 0 &&
                (argument ? PQsendQueryParams(connection, sql, 1, NULL, &argument, NULL, NULL, 0)
                          : PQsendQuery(connection, sql));
    return sent ? 0 : dd_pq_fail(connection, NULL, err);
}

PGresult *dd_exchange(PGconn *connection, const char *sql, const char *argument,
                      struct dd_patience patience, struct dd_error *err)
{
    if (send_request(connection, sql, argument, err))
        return NULL;
    double deadline = dd_clock() + (double)patience.seconds;
    PGresult *kept = NULL;
    while (await_result(connection, patience, deadline, err) == 0) {
        PGresult *next = PQgetResult(connection);
        if (!next && PQstatus(connection) == CONNECTION_OK)
            return kept;
        if (!next) {
            dd_pq_fail(connection, kept, err);
            break;
        }
        bool failed = kept && PQresultStatus(kept) == PGRES_FATAL_ERROR;
        PQclear(failed ? next : kept);
        kept = failed ? kept : next;
    }
    PQclear(kept);
    return NULL;
}
