/* Runs queries through libpq, each in a read-only transaction of its own. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "libcommon/connector/builtin.h"
#include "libcommon/connector/postgres/dialect.h"
#include "libcommon/core/text.h"
#include "libcommon/pq/pq.h"

struct link {
    PGconn *connection;
    PGcancel *cancel;
};

/*
 * LOCAL, so that nothing leaks to the next client of a pooler. The planner expects a group per
 * row, for which it would sort and compile; there are far fewer, and they fit in this work_mem.
 */
static const char begin_format[] =
    "BEGIN ISOLATION LEVEL READ COMMITTED READ ONLY;"
    "SET LOCAL statement_timeout = %ld; SET LOCAL lock_timeout = '" DD_LOCK_TIMEOUT_SECONDS "s';"
    "SET LOCAL row_security = off; SET LOCAL TimeZone = 'UTC'; SET LOCAL DateStyle = 'ISO, YMD';"
    "SET LOCAL IntervalStyle = postgres; SET LOCAL extra_float_digits = 3;"
    "SET LOCAL bytea_output = hex; SET LOCAL standard_conforming_strings = on;"
    "SET LOCAL max_parallel_workers_per_gather = 0;"
    "SET LOCAL jit = off; SET LOCAL enable_sort = off; SET LOCAL work_mem = '16MB'";

static void link_close(void *handle)
{
    struct link *link = handle;
    PQfreeCancel(link->cancel);
    PQfinish(link->connection);
    free(link);
}

static void *link_connect(const struct dd_setting *settings, struct dd_fault *fault)
{
    struct dd_error err = {0};
    json_auto_t *object = dd_settings_object(settings);
    PGconn *connection = dd_pq_connect(object, &err);
    if (!connection) {
        dd_fault_from(fault, &err);
        return NULL;
    }
    struct link *link = dd_alloc(1, sizeof *link);
    *link = (struct link){connection, PQgetCancel(connection)};
    return link;
}

static const struct dd_dialect *link_dialect(void *handle)
{
    const struct link *link = handle;
    return dd_text_is(PQparameterStatus(link->connection, "server_encoding"), "UTF8")
               ? &dd_postgres_dialect
               : &dd_postgres_recoding_dialect;
}

static int explain(const struct link *link, const PGresult *result, struct dd_fault *fault)
{
    struct dd_error err = {0};
    const char *sqlstate = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    dd_pq_fail(link->connection, result, &err);
    if (dd_text_is(sqlstate, "42501"))
        dd_hint(&err, "the role needs SELECT, and BYPASSRLS where row-level security is on");
    else if (dd_text_is(sqlstate, "57014"))
        dd_hint(&err, "narrow the window, add an index, or raise statement_timeout (--timeout)");
    return dd_fault_from(fault, &err);
}

static int command(const struct link *link, const char *sql, struct dd_fault *fault)
{
    PGresult *result = PQexec(link->connection, sql);
    int failed = PQresultStatus(result) == PGRES_COMMAND_OK ? 0 : explain(link, result, fault);
    PQclear(result);
    return failed;
}

/* The extended protocol takes a single statement, so a filter cannot end the transaction. */
static int stream(const struct link *link, const char *sql, dd_row_sink *sink, void *context,
                  struct dd_fault *fault)
{
    if (!PQsendQueryParams(link->connection, sql, 0, NULL, NULL, NULL, NULL, 0))
        return explain(link, NULL, fault);
    (void)PQsetSingleRowMode(link->connection); /* without it, the rows come in one result */

    dd_auto_free const char **cells = NULL;
    bool complete = false;
    int failed = 0;
    for (PGresult *result = NULL; (result = PQgetResult(link->connection)); PQclear(result)) {
        complete = PQresultStatus(result) == PGRES_TUPLES_OK;
        if (!complete && PQresultStatus(result) != PGRES_SINGLE_TUPLE && !failed)
            failed = explain(link, result, fault);
        int width = PQnfields(result);
        cells = cells ? cells : dd_alloc((size_t)width, sizeof *cells);
        for (int row = 0; row < PQntuples(result) && !failed; row++) {
            for (int i = 0; i < width; i++)
                cells[i] = PQgetisnull(result, row, i) ? NULL : PQgetvalue(result, row, i);
            sink(context, cells, (size_t)width);
        }
    }
    return failed || complete ? failed : explain(link, NULL, fault);
}

static int link_query(void *handle, const char *sql, long timeout_seconds, dd_row_sink *sink,
                      void *context, struct dd_fault *fault)
{
    const struct link *link = handle;
    long milliseconds = timeout_seconds > INT_MAX / 1000 ? INT_MAX : timeout_seconds * 1000;
    dd_auto_free char *begin = dd_format(begin_format, milliseconds);
    int failed = command(link, begin, fault) || stream(link, sql, sink, context, fault);
    if (command(link, "ROLLBACK", failed ? &(struct dd_fault){0} : fault) == 0)
        return failed ? -1 : 0;
    fault->cause = DD_FAULT_CONNECTION;
    return -1;
}

static void link_cancel(void *handle)
{
    const struct link *link = handle;
    char ignored[256];
    (void)PQcancel(link->cancel, ignored, sizeof ignored); /* the timeout is the fallback */
}

static char *own(char *escaped)
{
    char *copy = escaped ? dd_strdup(escaped) : NULL;
    PQfreemem(escaped);
    return copy;
}

static char *quote_name(void *handle, const char *name)
{
    const struct link *link = handle;
    return own(PQescapeIdentifier(link->connection, name, strlen(name)));
}

static char *quote_text(void *handle, const char *text)
{
    const struct link *link = handle;
    return own(PQescapeLiteral(link->connection, text, strlen(text)));
}

const struct dd_connector dd_postgres_connector = {
    DD_CONNECTOR_ABI,
    .driver = {link_connect, link_dialect, link_query, link_cancel, link_close, quote_name,
               quote_text},
};

const struct dd_extension dd_postgres_extension = {.size = sizeof(struct dd_extension)};
