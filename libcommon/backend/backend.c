#include "libcommon/backend/backend.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "libcommon/backend/exchange.h"
#include "libcommon/core/json.h"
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
};

struct dd_backend {
    json_t *settings;
    int64_t timeout_seconds;
    PGconn *connection;
    struct dd_patience patience;
    double call_began, rests_until;
    bool down;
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
    dd_auto_backend backend = settings ? dd_backend_new(settings, err) : NULL;
    if (!backend || dd_backend_begin(backend, DD_WRITE, err) || dd_backend_commit(backend, err))
        return NULL;
    struct dd_backend *opened = backend;
    backend = NULL;
    return opened;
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
    PGresult *undone =
        dd_exchange(backend->connection, "ROLLBACK", NULL, backend->patience, &ignored);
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
    PGresult *DD_CLEANUP(clear_result) result =
        dd_exchange(backend->connection, sql, text.data, backend->patience, err);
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

/* The server's own limits free its locks should this process freeze or give up. */
static char *opening(enum dd_access access, int64_t seconds)
{
    return dd_format("BEGIN ISOLATION LEVEL READ COMMITTED%s;"
                     "SET LOCAL statement_timeout = %" PRId64 ";"
                     "SET LOCAL idle_in_transaction_session_timeout = %" PRId64 ";"
                     "SET LOCAL search_path = public; SET LOCAL jit = off;%s",
                     access == DD_READ ? " READ ONLY" : "", seconds * 900, seconds * 600,
                     access == DD_SCHEMA ? "" : "SELECT max(version) FROM ddtools_migrations");
}

/* A connection that died while idle is replaced, once; one that is silent is not. */
static PGresult *send_opening(struct dd_backend *backend, const char *sql, struct dd_error *err)
{
    if (backend->connection) {
        PGresult *result = dd_exchange(backend->connection, sql, NULL, backend->patience, err);
        if (result || PQstatus(backend->connection) == CONNECTION_OK)
            return result;
        disconnect(backend);
    }
    backend->connection = dd_pq_connect(backend->settings, err);
    return backend->connection ? dd_exchange(backend->connection, sql, NULL, backend->patience, err)
                               : NULL;
}

static int check_opening(const struct dd_backend *backend, const PGresult *result,
                         struct dd_error *err)
{
    int64_t version = 0;
    if (has_state(result, "42P01") || has_state(result, "42501"))
        return dd_backend_check_version(0, err);
    if (PQresultStatus(result) == PGRES_FATAL_ERROR)
        return dd_pq_fail(backend->connection, result, err);
    if (PQntuples(result) == 0)
        return 0;
    return dd_backend_check_version(
        dd_text_integer(PQgetvalue(result, 0, 0), &version) ? version : 0, err);
}

int dd_backend_begin(struct dd_backend *backend, enum dd_access access, struct dd_error *err)
{
    if (dd_clock() < backend->rests_until) {
        *err = backend->outage;
        return -1;
    }
    int64_t seconds = backend->timeout_seconds * (access >= DD_BULK ? BULK_FACTOR : 1);
    dd_auto_free char *sql = opening(access, seconds);
    backend->down = false;
    backend->call_began = dd_clock();
    backend->patience = (struct dd_patience){backend->timeout_seconds, access == DD_READ};
    PGresult *DD_CLEANUP(clear_result) result = send_opening(backend, sql, err);
    backend->patience.seconds = seconds;
    return !result || check_opening(backend, result, err) ? go_down(backend, err) : 0;
}

int dd_backend_commit(struct dd_backend *backend, struct dd_error *err)
{
    if (dd_backend_run(backend, "COMMIT", NULL, NULL, err))
        return -1;
    backend->outage.exit = DD_EXIT_OK;
    return 0;
}

json_t *dd_backend_call(struct dd_backend *backend, enum dd_access access, const char *sql,
                        const json_t *argument, struct dd_error *err)
{
    json_auto_t *rows = NULL;
    if (dd_backend_begin(backend, access, err) ||
        dd_backend_run(backend, sql, argument, &rows, err) || dd_backend_commit(backend, err))
        return NULL;
    return json_incref(rows);
}
