/*
 * Every statement runs like this, and the whole is sent at once, as a pipeline:
 *
 *     BEGIN READ ONLY; SELECT set_config(...); SAVEPOINT dd;  the statement;  ROLLBACK
 *
 * A pipeline takes each statement by itself, so a filter cannot end the transaction. The settings
 * are local, so that nothing leaks to the next client of a pooler. Some of them make the server let
 * go of a client that is suspended or gone. After a failure the server skips the ROLLBACK, which
 * is then sent again; meanwhile the savepoint keeps those settings in force.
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
#define FIXED_SETTINGS(each)                                                                       \
    each("lock_timeout", DD_LOCK_TIMEOUT_SECONDS "s") each("row_security", "off")                  \
        each("TimeZone", "UTC") each("DateStyle", "ISO, YMD") each("IntervalStyle", "postgres")    \
            each("extra_float_digits", "3") each("bytea_output", "hex")                            \
                each("standard_conforming_strings", "on")                                          \
                    each("max_parallel_workers_per_gather", "0") each("jit", "off")                \
                        each("enable_sort", "off") each("enable_indexscan", "on")                  \
                            each("work_mem", "16MB")

#define AS_CALL(name, value) ", pg_catalog.set_config('" name "', '" value "', true)"
#define AS_STEP(name, value) {.sql = "SET LOCAL " name " = '" value "'"},

/* Citus tells its workers of a setting only if asked to, and only of one that SET LOCAL makes. */
static const struct pg_step distributed_settings[] = {
    AS_STEP("citus.propagate_set_commands", "local") FIXED_SETTINGS(AS_STEP)};

/* Ends a query whose client has died. A server on Windows refuses it. */
#define CONNECTION_CHECK "pg_catalog.set_config('client_connection_check_interval', '1s', true)"

/* A cancel has the code of a timeout, so a statement that somebody stops is taken for a slow one.
 */
static void set_cause(struct dd_fault *fault, const char *sqlstate)
{
    if (dd_text_is(sqlstate, "57014") || dd_text_is(sqlstate, "25P04"))
        fault->cause = DD_FAULT_TIMEOUT;
    else if (dd_text_is(sqlstate, "55P03") || dd_text_is(sqlstate, "40001") ||
             dd_text_is(sqlstate, "40P01"))
        fault->cause = DD_FAULT_BUSY;
}

int pg_explain(const struct pg_link *link, const PGresult *result, struct dd_fault *fault)
{
    struct dd_error err = {0};
    const char *sqlstate = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    dd_pq_fail(link->connection, result, &err);
    set_cause(fault, sqlstate);
    if (dd_text_is(sqlstate, "42501"))
        dd_hint(&err, "the role needs SELECT, and BYPASSRLS where row-level security is on");
    else if (dd_text_is(sqlstate, "57014"))
        dd_hint(&err, "narrow the window, add an index, or raise statement_timeout (--timeout)");
    return dd_fault_from(fault, &err);
}

static bool send_step(PGconn *connection, const struct pg_step *step)
{
    if (step->describe)
        return PQsendPrepare(connection, "", step->sql, 0, NULL) &&
               PQsendDescribePrepared(connection, "");
    return PQsendQueryParams(connection, step->sql, step->parameter_count, NULL, step->parameters,
                             NULL, NULL, step->binary);
}

/* Reads to the end of one answer, even after a failure. Only the first failure is explained. */
static int read_answer(const struct pg_link *link, const struct pg_step *step, int status,
                       struct dd_fault *fault)
{
    const ExecStatusType last = step->read && !step->describe ? PGRES_TUPLES_OK : PGRES_COMMAND_OK;
    bool complete = false;
    if (last == PGRES_TUPLES_OK)
        (void)PQsetSingleRowMode(link->connection); /* without it, the rows come in one result */
    for (PGresult *result = NULL;
         PQstatus(link->connection) == CONNECTION_OK && (result = PQgetResult(link->connection));
         PQclear(result)) {
        const ExecStatusType kind = PQresultStatus(result);
        complete = kind == last || kind == PGRES_TUPLES_OK;
        if (status == 0 && !complete && kind != PGRES_SINGLE_TUPLE)
            status = pg_explain(link, result, fault);
        else if (status == 0 && step->read)
            status = step->read(step->context, result, fault);
    }
    return status || complete ? status : pg_explain(link, NULL, fault);
}

static int exchange(const struct pg_link *link, const struct pg_step *steps, size_t count,
                    struct dd_fault *fault)
{
    PGconn *connection = link->connection;
    bool sent = PQenterPipelineMode(connection);
    for (size_t i = 0; sent && i < count; i++)
        sent = send_step(connection, &steps[i]);
    if (!sent || !PQpipelineSync(connection))
        return pg_explain(link, NULL, fault);

    int status = 0;
    for (size_t i = 0; i < count; i++) {
        if (steps[i].describe)
            status = read_answer(link, &(struct pg_step){0}, status, fault);
        status = read_answer(link, &steps[i], status, fault);
    }
    dd_auto_result *end = PQgetResult(connection);
    const bool ended = PQresultStatus(end) == PGRES_PIPELINE_SYNC && PQexitPipelineMode(connection);
    return status || ended ? status : pg_explain(link, end, fault);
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
static char *settings_query(const struct pg_link *link, long timeout_seconds)
{
    static const char add_number[] = ", pg_catalog.set_config('%s', '%ld', true)";
    const long limit = milliseconds(timeout_seconds + 1);
    struct dd_buf sql = {0};
    dd_buf_addf(&sql, "SELECT pg_catalog.set_config('statement_timeout', '%ld', true)",
                milliseconds(timeout_seconds));
    dd_buf_addf(&sql, add_number, "tcp_user_timeout", limit);
    dd_buf_addf(&sql, add_number, "idle_in_transaction_session_timeout", limit);
    /* The role's own limit is already running, and only 0 stops it. */
    if (PQserverVersion(link->connection) >= WITH_TRANSACTION_TIMEOUT) {
        dd_buf_addf(&sql, add_number, "transaction_timeout", 0L);
        dd_buf_addf(&sql, add_number, "transaction_timeout", link->holding ? 0 : limit);
    }
    dd_buf_add(&sql, FIXED_SETTINGS(AS_CALL));
    dd_buf_add(&sql, link->settings ? link->settings : "");
    return sql.data;
}

const char *pg_ending(const struct pg_link *link)
{
    return link->holding ? "ROLLBACK TO dd" : "ROLLBACK";
}

int pg_abort(struct pg_link *link, struct dd_fault *fault)
{
    dd_auto_result *result = PQexec(link->connection, pg_ending(link));
    if (PQresultStatus(result) != PGRES_COMMAND_OK)
        fault->cause = DD_FAULT_CONNECTION;
    return -1;
}

/* Adds the steps that follow BEGIN. Returns how many steps there are then. */
static size_t add_opening(const struct pg_link *link, const char *settings, struct pg_step *steps,
                          size_t used)
{
    steps[used++].sql = settings;
    for (size_t i = 0; link->distributed && i < DD_COUNT(distributed_settings); i++)
        steps[used++] = distributed_settings[i];
    steps[used++].sql = "SAVEPOINT dd";
    return used;
}

static int transact(struct pg_link *link, long timeout_seconds, const struct pg_step *steps,
                    size_t count, bool ends, struct dd_fault *fault)
{
    dd_auto_free char *settings = settings_query(link, timeout_seconds);
    dd_auto_free struct pg_step *all =
        dd_alloc(count + 4 + DD_COUNT(distributed_settings), sizeof *all);
    size_t used = 0;
    if (!link->holding) {
        all[used++].sql = "BEGIN ISOLATION LEVEL READ COMMITTED READ ONLY";
        used = add_opening(link, settings, all, used);
    }
    for (size_t i = 0; i < count; i++)
        all[used++] = steps[i];
    if (ends)
        all[used++].sql = pg_ending(link);
    return exchange(link, all, used, fault) ? pg_abort(link, fault) : 0;
}

int pg_run(struct pg_link *link, long timeout_seconds, const struct pg_step *steps, size_t count,
           struct dd_fault *fault)
{
    return transact(link, timeout_seconds, steps, count, true, fault);
}

int pg_begin(struct pg_link *link, long timeout_seconds, const struct pg_step *steps, size_t count,
             struct dd_fault *fault)
{
    return transact(link, timeout_seconds, steps, count, false, fault);
}

int pg_read_texts(void *context, const PGresult *result, struct dd_fault *fault)
{
    (void)fault;
    const struct pg_texts *texts = context;
    const int width = PQnfields(result);
    dd_auto_free const char **cells = dd_alloc((size_t)width + 1, sizeof *cells);
    for (int row = 0; row < PQntuples(result); row++) {
        for (int i = 0; i < width; i++)
            cells[i] = PQgetisnull(result, row, i) ? NULL : PQgetvalue(result, row, i);
        texts->sink(texts->context, cells, (size_t)width);
    }
    return 0;
}

/* The context is an array of texts, which the caller frees, with one for each column. */
static int keep_row(void *context, const PGresult *result, struct dd_fault *fault)
{
    (void)fault;
    char **cells = context;
    for (int i = 0; PQntuples(result) && i < PQnfields(result); i++) {
        free(cells[i]);
        cells[i] = dd_strdup(PQgetvalue(result, 0, i));
    }
    return 0;
}

/* A standby ends a snapshot that is in the way of its replay, unless it can hold its primary back.
 */
static const char export_snapshot[] =
    "SELECT pg_catalog.pg_export_snapshot(), (pg_catalog.pg_is_in_recovery()"
    " AND NOT pg_catalog.current_setting('hot_standby_feedback')::bool)::int";

int pg_hold(struct pg_link *link, const struct dd_question *question, struct dd_fault *fault)
{
    if (pg_release(link, fault))
        return -1;
    link->holding = true;
    dd_auto_free char *name =
        question->text ? pg_quote(link, question->text, PQescapeLiteral) : NULL;
    dd_auto_free char *import = dd_format("SET TRANSACTION SNAPSHOT %s", name ? name : "''");
    dd_auto_free char *settings = settings_query(link, question->timeout_seconds);
    char *exported[2] = {NULL};
    struct pg_step steps[4 + DD_COUNT(distributed_settings)] = {
        {.sql = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"},
        question->text
            ? (struct pg_step){.sql = import}
            : (struct pg_step){.sql = export_snapshot, .read = keep_row, .context = exported},
    };
    link->holding = exchange(link, steps, add_opening(link, settings, steps, 2), fault) == 0;
    /* Each link that shared it would pin one of a pooler's few servers. */
    const char *shared = link->pooled ? NULL : exported[0];
    const struct dd_snapshot snapshot = {.name = question->text ? question->text : shared,
                                         .fragile = dd_text_is(exported[1], "1")};
    if (link->holding)
        dd_tell(question, (struct dd_fact){DD_FACT_SNAPSHOT, .snapshot = snapshot});
    free(exported[0]);
    free(exported[1]);
    return link->holding ? 0 : pg_abort(link, fault);
}

int pg_release(struct pg_link *link, struct dd_fault *fault)
{
    if (!link->holding)
        return 0;
    link->holding = false;
    return exchange(link, &(struct pg_step){.sql = "ROLLBACK"}, 1, fault) ? pg_abort(link, fault)
                                                                          : 0;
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
static int pin_search_path(struct pg_link *link, const char *schemas, const char *path,
                           struct dd_buf *settings, struct dd_fault *fault)
{
    if (strncmp(schemas, "{pg_catalog,", strlen("{pg_catalog,")) == 0)
        return 0;
    dd_auto_free char *shadow = NULL;
    const struct pg_step steps[] = {
        {.sql = "SET LOCAL search_path = pg_catalog"},
        {.sql = shadowed_sql,
         .parameters = &schemas,
         .parameter_count = 1,
         .read = keep_row,
         .context = &shadow},
    };
    if (pg_run(link, SETUP_SECONDS, steps, DD_COUNT(steps), fault))
        return -1;
    link->shadowed = shadow != NULL;
    dd_auto_free char *pinned = dd_format("pg_catalog, %s", path);
    dd_auto_free char *literal = pg_quote(link, pinned, PQescapeLiteral);
    if (link->shadowed)
        dd_buf_addf(settings, ", pg_catalog.set_config('search_path', %s, true)",
                    literal ? literal : "'pg_catalog'");
    return 0;
}

/* No two servers start in the same microsecond, whereas replicas share a system identifier. */
static const char path_and_instance[] =
    "SELECT pg_catalog.current_schemas(true), pg_catalog.current_setting('search_path'),"
    " pg_catalog.concat_ws(' ', pg_catalog.pg_postmaster_start_time(),"
    " pg_catalog.current_setting('port'), pg_catalog.current_database()),"
    " pg_catalog.pg_backend_pid(), pg_catalog.current_setting('citus.propagate_set_commands', true)";
static const char origin[] = "SELECT pg_catalog.concat_ws(' ', system_identifier, oid)"
                             " FROM pg_catalog.pg_control_system(), pg_catalog.pg_database"
                             " WHERE datname OPERATOR(pg_catalog.=) pg_catalog.current_database()";

/* A server may refuse either of the last two steps, and the link does without. */
static int set_up(struct pg_link *link, struct dd_fault *fault)
{
    char *found[5] = {NULL};
    dd_auto_free char *checks = NULL;
    const struct pg_step steps[] = {
        {.sql = path_and_instance, .read = keep_row, .context = found},
        {.sql = origin, .read = keep_row, .context = &link->origin},
        {.sql = "SELECT " CONNECTION_CHECK, .read = keep_row, .context = &checks},
    };
    const bool can_check = PQserverVersion(link->connection) >= WITH_CONNECTION_CHECK;
    int status = pg_run(link, SETUP_SECONDS, steps, can_check ? 3 : 2, fault);
    dd_auto_free char *schemas = found[0];
    dd_auto_free char *path = found[1];
    link->instance = found[2];
    link->pooled = found[3] && strtol(found[3], NULL, 10) != PQbackendPID(link->connection);
    link->distributed = found[4] && *found[4];
    free(found[3]);
    free(found[4]);
    if (!link->instance || fault->cause == DD_FAULT_CONNECTION)
        return status ? -1 : dd_fault_garbled(fault);
    *fault = (struct dd_fault){0};
    if (can_check && !link->origin)
        (void)pg_run(link, SETUP_SECONDS, &steps[2], 1, &(struct dd_fault){0});

    dd_auto_buf settings = {0};
    if (checks)
        dd_buf_add(&settings, ", " CONNECTION_CHECK);
    if (pin_search_path(link, schemas, path, &settings, fault))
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
    free(link->instance);
    free(link->origin);
    free(link);
}
