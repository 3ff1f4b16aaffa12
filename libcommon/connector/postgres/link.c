/*
 * Every statement runs like this:
 *
 *     BEGIN READ ONLY; SET LOCAL ...; SAVEPOINT dd;  the statement;  ROLLBACK
 *
 * The settings are LOCAL, so that nothing leaks to the next client of a pooler. Some of them make
 * the server let go of a client that is suspended or gone. The savepoint keeps those in force after
 * a statement has failed, which would otherwise undo them.
 *
 * To hold a snapshot, the transaction is REPEATABLE READ and stays open, and each statement is
 * followed by ROLLBACK TO the savepoint. That frees its locks, but not the snapshot.
 */
#include "libcommon/connector/postgres/link.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "libcommon/connector/builtin.h"
#include "libcommon/connector/postgres/shadowed.sql.h"
#include "libcommon/core/text.h"

enum {
    SETUP_SECONDS = 30,
    WITH_CONNECTION_CHECK = 140000,
    WITH_TRANSACTION_TIMEOUT = 170000,
};

/*
 * The planner expects a group per row, for which it would sort and compile; there are far fewer,
 * and they fit in this work_mem.
 */
static const char fixed_settings[] =
    "SET LOCAL lock_timeout = '" DD_LOCK_TIMEOUT_SECONDS "s';"
    "SET LOCAL row_security = off; SET LOCAL TimeZone = 'UTC'; SET LOCAL DateStyle = 'ISO, YMD';"
    "SET LOCAL IntervalStyle = postgres; SET LOCAL extra_float_digits = 3;"
    "SET LOCAL bytea_output = hex; SET LOCAL standard_conforming_strings = on;"
    "SET LOCAL max_parallel_workers_per_gather = 0;"
    "SET LOCAL jit = off; SET LOCAL enable_sort = off; SET LOCAL work_mem = '16MB';";

/* Ends a query whose client has died. A server on Windows refuses it. */
static const char connection_check[] = "SET LOCAL client_connection_check_interval = '1s';";

int pg_explain(const struct pg_link *link, const PGresult *result, struct dd_fault *fault)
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

static PGresult *checked(const struct pg_link *link, PGresult *result, struct dd_fault *fault)
{
    if (PQresultStatus(result) == PGRES_COMMAND_OK || PQresultStatus(result) == PGRES_TUPLES_OK)
        return result;
    pg_explain(link, result, fault);
    PQclear(result);
    return NULL;
}

/* Only for SQL of our own, since it takes several statements. */
static PGresult *execute(const struct pg_link *link, const char *sql, struct dd_fault *fault)
{
    return checked(link, PQexec(link->connection, sql), fault);
}

static int command(const struct pg_link *link, const char *sql, struct dd_fault *fault)
{
    dd_auto_result *result = execute(link, sql, fault);
    return result ? 0 : -1;
}

static long milliseconds(long seconds)
{
    return seconds > INT_MAX / 1000 ? INT_MAX : seconds * 1000;
}

/*
 * statement_timeout cannot stop a server that is blocked in sending rows to a client which does not
 * read them; tcp_user_timeout and transaction_timeout can. Those come a second later, so that an
 * ordinary timeout leaves the link usable.
 */
static void add_settings(struct dd_buf *sql, const struct pg_link *link, long timeout_seconds)
{
    const long limit = milliseconds(timeout_seconds + 1);
    dd_buf_addf(sql,
                "SET LOCAL statement_timeout = %ld; SET LOCAL tcp_user_timeout = %ld;"
                "SET LOCAL idle_in_transaction_session_timeout = %ld;%s%s",
                milliseconds(timeout_seconds), limit, limit, fixed_settings,
                link->settings ? link->settings : "");
    if (PQserverVersion(link->connection) >= WITH_TRANSACTION_TIMEOUT)
        dd_buf_addf(sql, "SET LOCAL transaction_timeout = %ld;", link->holding ? 0 : limit);
}

PGresult *pg_begin_with(struct pg_link *link, long timeout_seconds, const char *sql,
                        struct dd_fault *fault)
{
    dd_auto_buf all = {0};
    if (!link->holding) {
        dd_buf_add(&all, "BEGIN ISOLATION LEVEL READ COMMITTED READ ONLY;");
        add_settings(&all, link, timeout_seconds);
        dd_buf_add(&all, "SAVEPOINT dd;");
    }
    dd_buf_add(&all, sql);
    return execute(link, all.data, fault);
}

int pg_begin(struct pg_link *link, long timeout_seconds, struct dd_fault *fault)
{
    if (link->holding)
        return 0;
    dd_auto_result *result = pg_begin_with(link, timeout_seconds, "", fault);
    return result ? 0 : -1;
}

int pg_end(struct pg_link *link, int status, struct dd_fault *fault)
{
    struct dd_fault second = {0};
    if (command(link, link->holding ? "ROLLBACK TO dd" : "ROLLBACK", status ? &second : fault) == 0)
        return status;
    fault->cause = DD_FAULT_CONNECTION;
    return -1;
}

/* A standby ends a snapshot that is in the way of its replay, unless it can hold its primary back.
 */
static const char export_snapshot[] =
    "SELECT pg_catalog.pg_export_snapshot(), (pg_catalog.pg_is_in_recovery()"
    " AND NOT pg_catalog.current_setting('hot_standby_feedback')::bool)::int";

int pg_hold(struct pg_link *link, const struct dd_question *question, dd_row_sink *sink,
            void *context, struct dd_fault *fault)
{
    dd_auto_buf sql = {0};
    if (pg_release(link, fault))
        return -1;
    link->holding = true;
    dd_buf_add(&sql, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;");
    if (question->sql) {
        char *name = pg_quote(link, question->sql, PQescapeLiteral);
        dd_buf_addf(&sql, "SET TRANSACTION SNAPSHOT %s;", name ? name : "''");
        free(name);
    }
    add_settings(&sql, link, question->timeout_seconds);
    dd_buf_add(&sql, question->sql ? "SELECT NULL, 0" : export_snapshot);
    dd_auto_result *result = execute(link, sql.data, fault);
    if (!result || command(link, "SAVEPOINT dd", fault)) {
        link->holding = false;
        return pg_end(link, -1, fault);
    }
    const char *const row[] = {question->sql ? question->sql : PQgetvalue(result, 0, 0),
                               PQgetvalue(result, 0, 1)};
    sink(context, row, DD_COUNT(row));
    return 0;
}

int pg_release(struct pg_link *link, struct dd_fault *fault)
{
    if (!link->holding)
        return 0;
    link->holding = false;
    return pg_end(link, 0, fault);
}

/* The extended protocol takes a single statement, so a filter cannot end the transaction. */
int pg_rows(struct pg_link *link, const char *sql, const char *const *parameters, int count,
            dd_row_sink *sink, void *context, struct dd_fault *fault)
{
    if (!PQsendQueryParams(link->connection, sql, count, NULL, parameters, NULL, NULL, 0))
        return pg_explain(link, NULL, fault);
    (void)PQsetSingleRowMode(link->connection); /* without it, the rows come in one result */

    dd_auto_free const char **cells = NULL;
    bool complete = false;
    int failed = 0;
    for (PGresult *result = NULL; (result = PQgetResult(link->connection)); PQclear(result)) {
        complete = PQresultStatus(result) == PGRES_TUPLES_OK;
        if (!complete && PQresultStatus(result) != PGRES_SINGLE_TUPLE && !failed)
            failed = pg_explain(link, result, fault);
        int width = PQnfields(result);
        cells = cells ? cells : dd_alloc((size_t)width, sizeof *cells);
        for (int row = 0; row < PQntuples(result) && !failed; row++) {
            for (int i = 0; i < width; i++)
                cells[i] = PQgetisnull(result, row, i) ? NULL : PQgetvalue(result, row, i);
            sink(context, cells, (size_t)width);
        }
    }
    return failed || complete ? failed : pg_explain(link, NULL, fault);
}

PGresult *pg_describe(struct pg_link *link, const char *sql, struct dd_fault *fault)
{
    dd_auto_result *parsed = checked(link, PQprepare(link->connection, "", sql, 0, NULL), fault);
    return parsed ? checked(link, PQdescribePrepared(link->connection, ""), fault) : NULL;
}

char *pg_quote(const struct pg_link *link, const char *text,
               char *(*escape)(PGconn *, const char *, size_t))
{
    char *escaped = escape(link->connection, text, strlen(text));
    char *copy = escaped ? dd_strdup(escaped) : NULL;
    PQfreemem(escaped);
    return copy;
}

/*
 * Unqualified tables, filters and the functions inside views all need the role's own search_path,
 * so it is kept, and the dialect names pg_catalog wherever it can. The rest (types, aggregates and
 * operators in SQL that serves every engine) is safe while pg_catalog comes first. It is moved
 * there if an earlier schema would take the place of any of those.
 */
static int pin_search_path(struct pg_link *link, struct dd_buf *settings, struct dd_fault *fault)
{
    dd_auto_result *result = pg_begin_with(
        link, SETUP_SECONDS,
        "SELECT pg_catalog.current_schemas(true), pg_catalog.current_setting('search_path')",
        fault);
    if (!result)
        return pg_end(link, -1, fault);
    const char *schemas = PQgetvalue(result, 0, 0);
    if (strncmp(schemas, "{pg_catalog,", strlen("{pg_catalog,")) == 0)
        return pg_end(link, 0, fault);
    if (command(link, "SET LOCAL search_path = pg_catalog", fault))
        return pg_end(link, -1, fault);
    dd_auto_result *shadows = checked(
        link, PQexecParams(link->connection, shadowed_sql, 1, NULL, &schemas, NULL, NULL, 0),
        fault);
    link->shadowed = PQntuples(shadows) > 0;
    if (link->shadowed) {
        dd_auto_free char *path = dd_format("pg_catalog, %s", PQgetvalue(result, 0, 1));
        dd_auto_free char *literal = pg_quote(link, path, PQescapeLiteral);
        dd_buf_addf(settings, "SELECT pg_catalog.set_config('search_path', %s, true);",
                    literal ? literal : "'pg_catalog'");
    }
    return pg_end(link, shadows ? 0 : -1, fault);
}

static int set_up(struct pg_link *link, struct dd_fault *fault)
{
    dd_auto_buf settings = {0};
    /* Two statements sent together are a transaction, which the setting does not outlive. */
    dd_auto_free char *trial = dd_format("%sSELECT", connection_check);
    if (PQserverVersion(link->connection) >= WITH_CONNECTION_CHECK &&
        command(link, trial, &(struct dd_fault){0}) == 0)
        dd_buf_add(&settings, connection_check);
    if (pin_search_path(link, &settings, fault))
        return -1;
    link->settings = dd_buf_detach(&settings);
    return 0;
}

struct pg_link *pg_link_open(const struct dd_setting *settings, struct dd_fault *fault)
{
    struct dd_error err = {0};
    json_auto_t *object = dd_settings_object(settings);
    PGconn *connection = dd_pq_connect(object, &err);
    if (!connection) {
        dd_fault_from(fault, &err);
        return NULL;
    }
    struct pg_link *link = dd_alloc(1, sizeof *link);
    *link =
        (struct pg_link){.connection = connection, .cancel = dd_pq_cancel_new(connection, object)};
    if (set_up(link, fault) == 0)
        return link;
    pg_link_close(link);
    return NULL;
}

void pg_link_close(struct pg_link *link)
{
    dd_pq_cancel_free(link->cancel);
    PQfinish(link->connection);
    free(link->settings);
    free(link);
}
