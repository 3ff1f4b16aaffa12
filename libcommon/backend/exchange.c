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

static bool send_requests(PGconn *connection, const struct dd_request *requests, size_t count)
{
    if (PQsetnonblocking(connection, 1))
        return false;
    if (count == 1 && !requests->argument)
        return PQsendQuery(connection, requests->sql);
    if (!PQenterPipelineMode(connection))
        return false;
    for (const struct dd_request *one = requests; one < requests + count; one++)
        if (!PQsendQueryParams(connection, one->sql, one->argument != NULL, NULL, &one->argument,
                               NULL, NULL, 0))
            return false;
    return PQpipelineSync(connection);
}

/* libpq ends each request's results with NULL, and a pipeline's with one more of its own. */
PGresult *dd_exchange(PGconn *connection, const struct dd_request *requests, size_t count,
                      struct dd_patience patience, size_t *failed, struct dd_error *err)
{
    if (!send_requests(connection, requests, count)) {
        dd_pq_fail(connection, NULL, err);
        return NULL;
    }
    const double deadline = dd_clock() + (double)patience.seconds;
    PGresult *kept = NULL;
    for (size_t at = 0; await_result(connection, patience, deadline, err) == 0;) {
        PGresult *next = PQgetResult(connection);
        if (!next && (PQstatus(connection) != CONNECTION_OK || at == count)) {
            dd_pq_fail(connection, kept, err);
            break;
        }
        if (!next && PQpipelineStatus(connection) == PQ_PIPELINE_OFF)
            return kept;
        if (!next) {
            at++;
            continue;
        }
        const ExecStatusType status = PQresultStatus(next);
        const bool has_failed = kept && PQresultStatus(kept) == PGRES_FATAL_ERROR;
        if (!has_failed &&
            (status == PGRES_FATAL_ERROR || (at < count && requests[at].is_wanted))) {
            PQclear(kept);
            kept = next;
            *failed = at;
        } else {
            PQclear(next);
        }
        if (status == PGRES_PIPELINE_SYNC && PQexitPipelineMode(connection))
            return kept;
    }
    PQclear(kept);
    return NULL;
}
