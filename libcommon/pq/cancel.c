/*
 * PQcancel() sends the session's secret key in clear, whatever the connection's mode, so it serves
 * only where all else is in clear too. A connection with TLS is hung up instead. The server notices
 * that within a second, from version 14 and through a pooler too; a second connection, with the
 * same settings, tells it at once.
 */
#include "libcommon/pq/cancel.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "libcommon/core/json.h"
#include "libcommon/pq/pq.h"

struct dd_pq_cancel {
    PGcancel *in_clear;
    json_t *settings;
    int socket; /* a duplicate, since libpq closes its own whenever the connection breaks */
    int process;
};

struct dd_pq_cancel *dd_pq_cancel_new(PGconn *connection, const json_t *settings)
{
    struct dd_pq_cancel *cancel = dd_alloc(1, sizeof *cancel);
    if (!PQsslInUse(connection)) {
        *cancel = (struct dd_pq_cancel){.in_clear = PQgetCancel(connection), .socket = -1};
        return cancel;
    }
    *cancel = (struct dd_pq_cancel){
        .settings = json_deep_copy(settings),
        .socket = fcntl(PQsocket(connection), F_DUPFD_CLOEXEC, 0),
        .process = PQbackendPID(connection),
    };
    /* Of several hosts or addresses, it must reach the same one. */
    dd_json_set_text(cancel->settings, "host", PQhost(connection));
    dd_json_set_text(cancel->settings, "hostaddr", PQhostaddr(connection));
    dd_json_set_text(cancel->settings, "port", PQport(connection));
    return cancel;
}

void dd_pq_cancel(const struct dd_pq_cancel *cancel)
{
    if (!cancel->settings) {
        char ignored[256];
        (void)PQcancel(cancel->in_clear, ignored, sizeof ignored);
        return;
    }
    (void)shutdown(cancel->socket, SHUT_RDWR);
    /* A pooler makes the number up, so the session must also look like ours. */
    dd_auto_free char *sql = dd_format(
        "SELECT pg_catalog.pg_cancel_backend(pid) FROM pg_catalog.pg_stat_activity"
        " WHERE pid = %d AND usename = session_user AND datname = pg_catalog.current_database()"
        " AND application_name = pg_catalog.current_setting('application_name')",
        cancel->process);
    PGconn *second = dd_pq_connect(cancel->settings, &(struct dd_error){0});
    if (second)
        PQclear(PQexec(second, sql));
    PQfinish(second);
}

void dd_pq_cancel_free(struct dd_pq_cancel *cancel)
{
    if (cancel->socket >= 0)
        (void)close(cancel->socket);
    PQfreeCancel(cancel->in_clear);
    json_decref(cancel->settings);
    free(cancel);
}
