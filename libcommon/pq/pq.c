#include "libcommon/pq/pq.h"

#include <stdlib.h>
#include <string.h>

#include "libcommon/core/json.h"
#include "libcommon/core/program.h"
#include "libcommon/core/secret.h"
#include "libcommon/core/text.h"
#include "libcommon/settings/pem.h"

static const struct {
    const char *setting, *keyword;
} pem_settings[] = {{"ssl_ca", "sslrootcert"}, {"ssl_cert", "sslcert"}, {"ssl_key", "sslkey"}};

static bool is_ours(const char *key)
{
    static const char *const ours[] = {"scheme", "conninfo", "engine",   "ddl_user", "ddl_password",
                                       "ssl",    "ssl_ca",   "ssl_cert", "ssl_key"};
    for (size_t i = 0; i < DD_COUNT(ours); i++)
        if (dd_text_is(key, ours[i]))
            return true;
    return false;
}

static int add_conninfo(json_t *keywords, const char *conninfo, struct dd_error *err)
{
    PQconninfoOption *options = PQconninfoParse(conninfo, NULL); /* its message could quote it */
    if (!options)
        return dd_refuse(err, "the dsn is neither a URL nor keyword=value pairs");
    for (const PQconninfoOption *option = options; option->keyword; option++)
        if (option->val)
            dd_json_set_text(keywords, option->keyword, option->val);
    PQconninfoFree(options);
    dd_secret_remember(dd_json_text(keywords, "password"));
    return 0;
}

static int gather(json_t *keywords, const json_t *settings, struct dd_pem *pems,
                  struct dd_error *err)
{
    if (!getenv("PGCONNECT_TIMEOUT"))
        dd_json_set_text(keywords, "connect_timeout", "10");
    dd_json_set_text(keywords, "keepalives_idle", "60");
    dd_json_set_text(keywords, "fallback_application_name", dd_program_name());
    if (dd_text_is(dd_json_text(settings, "ssl"), "true"))
        dd_json_set_text(keywords, "sslmode", "require");
    const char *conninfo = dd_json_text(settings, "conninfo");
    if (conninfo && add_conninfo(keywords, conninfo, err))
        return -1;

    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach((json_t *)settings, key, value)
        if (json_is_string(value) && !is_ours(key))
            dd_json_set(keywords, key, json_incref(value));
    for (size_t i = 0; i < DD_COUNT(pem_settings); i++) {
        if (dd_pem_open(&pems[i], dd_json_text(settings, pem_settings[i].setting), err))
            return -1;
        if (pems[i].path)
            dd_json_set_text(keywords, pem_settings[i].keyword, pems[i].path);
    }
    dd_json_set_text(keywords, "client_encoding", "UTF8");
    return 0;
}

static PGconn *connect_with(json_t *keywords)
{
    dd_auto_free const char **keys = dd_alloc(json_object_size(keywords) + 1, sizeof *keys);
    dd_auto_free const char **values = dd_alloc(json_object_size(keywords) + 1, sizeof *values);
    size_t count = 0;
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(keywords, key, value) {
        keys[count] = key;
        values[count++] = json_string_value(value);
    }
    return PQconnectdbParams(keys, values, 0);
}

/* libpq ignores sslmode on a Unix socket, so asking is not enough. */
static int check_connection(PGconn *connection, const char *sslmode, struct dd_error *err)
{
    if (PQstatus(connection) != CONNECTION_OK)
        return dd_pq_fail(connection, NULL, err);
    bool required = sslmode && (dd_text_is(sslmode, "require") || strstr(sslmode, "verify"));
    if (required && !PQsslInUse(connection))
        return dd_fail(err, "TLS was asked for (sslmode=%s), but the connection has none", sslmode);
    return 0;
}

static void ignore_notice(void *context, const char *notice)
{
    (void)context;
    (void)notice;
}

PGconn *dd_pq_connect(const json_t *settings, struct dd_error *err)
{
    json_auto_t *keywords = json_object();
    struct dd_pem pems[DD_COUNT(pem_settings)] = {0};
    PGconn *connection = NULL;
    if (gather(keywords, settings, pems, err) == 0) {
        connection = connect_with(keywords);
        if (check_connection(connection, dd_json_text(keywords, "sslmode"), err) == 0) {
            PQsetNoticeProcessor(connection, ignore_notice, NULL);
        } else {
            PQfinish(connection);
            connection = NULL;
        }
    }
    for (size_t i = 0; i < DD_COUNT(pems); i++)
        dd_pem_close(&pems[i]);
    return connection;
}

/* The classes about connections, transactions, rights, syntax, resources and operators. */
static bool never_quotes_data(const char *sqlstate)
{
    static const char *const classes[] = {"08", "0A", "25", "28", "3D", "3F",
                                          "40", "42", "53", "54", "55", "57"};
    for (size_t i = 0; i < DD_COUNT(classes); i++)
        if (strncmp(sqlstate, classes[i], 2) == 0)
            return true;
    return false;
}

int dd_pq_fail(const PGconn *connection, const PGresult *result, struct dd_error *err)
{
    const char *sqlstate = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    const char *primary = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    dd_auto_buf words = {0};
    dd_text_one_line(&words, primary ? primary : PQerrorMessage(connection));
    if (!sqlstate)
        return dd_fail(err, "%s", words.length ? words.data : "the connection was lost");
    if (never_quotes_data(sqlstate))
        return dd_fail(err, "%s (SQLSTATE %s)", dd_buf_text(&words), sqlstate);
    return dd_fail(err,
                   "SQLSTATE %s; the message may quote data, so it is left in the server's log",
                   sqlstate);
}
