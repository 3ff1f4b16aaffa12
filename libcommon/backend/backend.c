#include "libcommon/backend/backend.h"

#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "libcommon/backend/exchange.h"
#include "libcommon/core/json.h"
#include "libcommon/core/signals.h"
#include "libcommon/core/text.h"
#include "libcommon/pq/pq.h"
#include "libcommon/settings/settings.h"
#include "libcommon/time/duration.h"
#include "libcommon/time/instant.h"

enum {
    DEFAULT_TIMEOUT_SECONDS = 15,
    LONGEST_TIMEOUT_SECONDS = 86400,
    BULK_FACTOR = 10,
    /* After waiting in vain, calls fail at once for this many times as long. */
    REST_FACTOR = 4,
    /* A write waits this long for a server that is restarting, and then twice and four times. */
    FIRST_PAUSE_MILLISECONDS = 500,
    PAUSES = 3,
};

struct dd_backend {
    json_t *settings;
    int64_t timeout_seconds;
    PGconn *connection;
    struct dd_patience patience;
    double call_began, rests_until;
    bool down;
    bool in_doubt;          /* the last call was sent, and got no answer */
    struct dd_error outage; /* its first error, repeated so that one outage makes one alert */
};

const char *dd_backend_url(void)
{
    const char *url = getenv("DD_BACKEND");
    return url && *url ? url : NULL;
}

json_t *dd_backend_settings(const char *config, struct dd_error *err)
{
    const char *url = dd_backend_url();
    json_auto_t *settings = dd_settings_load(config, url ? url : "backend", err);
    if (settings && dd_text_is(dd_json_text(settings, "scheme"), "postgres"))
        return json_incref(settings);
    if (settings)
        dd_refuse(err, "the backend must be a PostgreSQL database");
    if (url)
        dd_wrap(err, "DD_BACKEND");
    return NULL;
}

static int read_timeout(int64_t *seconds, struct dd_error *err)
{
    const char *text = getenv("DD_BACKEND_TIMEOUT");
    if (text && *text && dd_duration_parse(text, seconds, err))
        return dd_wrap(err, "DD_BACKEND_TIMEOUT");
    if (*seconds < 1 || *seconds > LONGEST_TIMEOUT_SECONDS)
        return dd_refuse(err, "DD_BACKEND_TIMEOUT: must be from 1s to 1d");
    return 0;
}

struct dd_backend *dd_backend_new(json_t *settings, struct dd_error *err)
{
    int64_t timeout_seconds = DEFAULT_TIMEOUT_SECONDS;
    if (read_timeout(&timeout_seconds, err))
        return NULL;
    struct dd_backend *backend = dd_alloc(1, sizeof *backend);
    backend->settings = json_incref(settings);
    backend->timeout_seconds = timeout_seconds;
    return backend;
}

struct dd_backend *dd_backend_open(const char *config, struct dd_error *err)
{
    json_auto_t *settings = dd_backend_settings(config, err);
    return settings ? dd_backend_new(settings, err) : NULL;
}

static void disconnect(struct dd_backend *backend)
{
    PQfinish(backend->connection);
    backend->connection = NULL;
}

void dd_backend_close(struct dd_backend *backend)
{
    if (!backend)
        return;
    disconnect(backend);
    json_decref(backend->settings);
    free(backend);
}

void dd_backend_close_indirect(struct dd_backend **backend)
{
    dd_backend_close(*backend);
}

bool dd_backend_is_down(const struct dd_backend *backend)
{
    return backend->down;
}

bool dd_backend_is_in_doubt(const struct dd_backend *backend)
{
    return backend->in_doubt;
}

static int go_down(struct dd_backend *backend, struct dd_error *err)
{
    disconnect(backend);
    if (!backend->outage.exit) {
        backend->outage = *err;
        dd_wrap(&backend->outage, "cannot use the backend");
        dd_blame(&backend->outage, "backend");
    }
    backend->down = true;
    backend->rests_until = dd_clock() + REST_FACTOR * (dd_clock() - backend->call_began);
    *err = backend->outage;
    return -1;
}

static bool has_state(const PGresult *result, const char *prefix)
{
    const char *sqlstate = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    return sqlstate && strncmp(sqlstate, prefix, strlen(prefix)) == 0;
}

static PGresult *exchange_one(struct dd_backend *backend, const char *sql, const char *argument,
                              struct dd_error *err)
{
    const struct dd_request request = {sql, argument, .is_wanted = true};
    return dd_exchange(backend->connection, &request, 1, backend->patience, &(size_t){0}, err);
}

/* A refusal by our own SQL, or bad data, spoils one call; anything else is an outage. */
static int reject(struct dd_backend *backend, const PGresult *result, struct dd_error *err)
{
    const char *hint = PQresultErrorField(result, PG_DIAG_MESSAGE_HINT);
    if (has_state(result, "DD")) {
        dd_fail(err, "%s", PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY));
        dd_hint(err, "%s", hint ? hint : "");
    } else if (has_state(result, "22") || has_state(result, "23")) {
        dd_fail(err, "a field holds a value that cannot be stored (SQLSTATE %s)",
                PQresultErrorField(result, PG_DIAG_SQLSTATE));
    } else {
        dd_pq_fail(backend->connection, result, err);
        return go_down(backend, err);
    }
    struct dd_error ignored = {0};
    PGresult *undone = exchange_one(backend, "ROLLBACK", NULL, &ignored);
    if (!undone)
        disconnect(backend);
    PQclear(undone);
    return -1;
}

static json_t *parse_rows(const PGresult *result, struct dd_error *err)
{
    json_auto_t *rows = json_array();
    for (int i = 0; i < PQntuples(result); i++) {
        json_t *row = json_loads(PQgetvalue(result, i, 0), JSON_DECODE_ANY, NULL);
        if (!row) {
            dd_fail(err, "its answer is not JSON");
            return NULL;
        }
        dd_json_append(rows, row);
    }
    return json_incref(rows);
}

static void clear_result(PGresult **result)
{
    PQclear(*result);
}

int dd_backend_run(struct dd_backend *backend, const char *sql, const json_t *argument,
                   json_t **rows, struct dd_error *err)
{
    dd_auto_buf text = {0};
    if (argument)
        dd_json_dump(&text, argument, 0);
    PGresult *DD_CLEANUP(clear_result) result = exchange_one(backend, sql, text.data, err);
    if (!result)
        return go_down(backend, err);
    if (PQresultStatus(result) == PGRES_FATAL_ERROR)
        return reject(backend, result, err);
    return rows && !(*rows = parse_rows(result, err)) ? go_down(backend, err) : 0;
}

int dd_backend_check_version(int64_t version, struct dd_error *err)
{
    if (version == DD_SCHEMA_VERSION)
        return 0;
    bool newer = version > DD_SCHEMA_VERSION;
    dd_hint(err,
            newer ? "upgrade ddtools" : "run 'ddconf | ddrecord import' or 'ddrecord migrate'");
    if (version == 0)
        return dd_fail(err, "it has not been set up for this role");
    return dd_fail(err, "its schema is at version %" PRId64 ", %s than this release's %d", version,
                   newer ? "newer" : "older", DD_SCHEMA_VERSION);
}

static int start_call(struct dd_backend *backend, enum dd_access access, struct dd_error *err)
{
    backend->in_doubt = false;
    if (dd_clock() < backend->rests_until) {
        *err = backend->outage;
        return -1;
    }
    backend->down = false;
    backend->call_began = dd_clock();
    backend->patience = (struct dd_patience){
        backend->timeout_seconds * (access >= DD_BULK ? BULK_FACTOR : 1), access == DD_READ};
    return 0;
}

/* The server's own limits free its locks should this process freeze or give up. */
static char *opening(const struct dd_backend *backend, enum dd_access access)
{
    struct dd_buf sql = {0};
    dd_buf_addf(&sql,
                "SELECT set_config('statement_timeout', '%" PRId64 "', true),"
                " set_config('idle_in_transaction_session_timeout', '%" PRId64 "', true),"
                " set_config('search_path', 'public', true), set_config('jit', 'off', true)",
                backend->patience.seconds * 900, backend->patience.seconds * 600);
    if (access != DD_SCHEMA)
        dd_buf_addf(&sql, ", public.dd_expect_version(%d)", DD_SCHEMA_VERSION);
    return sql.data;
}

int dd_backend_begin(struct dd_backend *backend, struct dd_error *err)
{
    if (start_call(backend, DD_SCHEMA, err))
        return -1;
    if (!backend->connection && !(backend->connection = dd_pq_connect(backend->settings, err)))
        return go_down(backend, err);
    dd_auto_free char *settings = opening(backend, DD_SCHEMA);
    dd_auto_free char *sql = dd_format("BEGIN ISOLATION LEVEL READ COMMITTED; %s", settings);
    return dd_backend_run(backend, sql, NULL, NULL, err);
}

int dd_backend_commit(struct dd_backend *backend, struct dd_error *err)
{
    return dd_backend_run(backend, "COMMIT", NULL, NULL, err);
}

/* The opening fails like this where the schema is not this release's, or the role has no rights. */
static int explain_opening(struct dd_backend *backend, const PGresult *failure,
                           struct dd_error *err)
{
    if (!has_state(failure, "42") && !has_state(failure, "3F"))
        return dd_pq_fail(backend->connection, failure, err);
    int64_t version = 0;
    PGresult *DD_CLEANUP(clear_result) result = exchange_one(
        backend, "ROLLBACK; SELECT max(version) FROM public.ddtools_migrations", NULL, err);
    if (!result)
        return -1;
    if (PQntuples(result) != 1 || !dd_text_integer(PQgetvalue(result, 0, 0), &version) ||
        version == DD_SCHEMA_VERSION)
        version = 0;
    return dd_backend_check_version(version, err);
}

/* Sends a whole transaction, and returns as dd_exchange() does. */
static PGresult *send_call(struct dd_backend *backend, enum dd_access access, const char *sql,
                           const json_t *argument, bool *opened, struct dd_error *err)
{
    if (!backend->connection && !(backend->connection = dd_pq_connect(backend->settings, err)))
        return NULL;
    json_auto_t *sent = json_copy((json_t *)argument);
    dd_auto_buf text = {0};
    if (sent && backend->in_doubt)
        dd_json_set(sent, "resent", json_true());
    if (sent)
        dd_json_dump(&text, sent, 0);
    dd_auto_free char *settings = opening(backend, access);
    const struct dd_request requests[] = {
        {.sql = access == DD_READ ? "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
                                  : "BEGIN ISOLATION LEVEL READ COMMITTED"},
        {.sql = settings},
        {.sql = sql, .argument = text.data, .is_wanted = true},
        {.sql = "COMMIT"},
    };
    size_t failed = 0;
    PGresult *result = dd_exchange(backend->connection, requests, DD_COUNT(requests),
                                   backend->patience, &failed, err);
    backend->in_doubt = !result;
    *opened = requests + failed > &requests[1];
    return result;
}

/*
 * Whether to send a call again that got no answer, having paused if that may help. A connection
 * that died while idle is replaced at once, and one that is silent is not. A write also waits for a
 * server that is restarting, but only as an outage begins.
 */
static bool tries_again(struct dd_backend *backend, enum dd_access access, bool was_connected,
                        int *pauses)
{
    if (backend->connection && PQstatus(backend->connection) == CONNECTION_OK)
        return false;
    disconnect(backend);
    if (was_connected)
        return true;
    if (access != DD_WRITE || backend->outage.exit || *pauses == PAUSES || dd_stop_signal() ||
        dd_clock() - backend->call_began > (double)backend->timeout_seconds / 2)
        return false;
    (void)poll(NULL, 0, FIRST_PAUSE_MILLISECONDS << (*pauses)++); /* a signal may cut it short */
    return true;
}

json_t *dd_backend_call(struct dd_backend *backend, enum dd_access access, const char *sql,
                        const json_t *argument, struct dd_error *err)
{
    if (start_call(backend, access, err))
        return NULL;
    PGresult *DD_CLEANUP(clear_result) result = NULL;
    bool opened = false, was_connected = false;
    int pauses = 0;
    do {
        was_connected = backend->connection != NULL;
        result = send_call(backend, access, sql, argument, &opened, err);
    } while (!result && tries_again(backend, access, was_connected, &pauses));

    if (result && opened && PQresultStatus(result) == PGRES_FATAL_ERROR) {
        (void)reject(backend, result, err);
        return NULL;
    }
    json_t *rows = result && opened ? parse_rows(result, err) : NULL;
    if (result && !opened)
        (void)explain_opening(backend, result, err);
    if (rows)
        backend->outage.exit = DD_EXIT_OK;
    else
        (void)go_down(backend, err);
    return rows;
}
