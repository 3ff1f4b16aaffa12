#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "libcommon/core/json.h"
#include "libcommon/core/program.h"
#include "libcommon/core/secret.h"
#include "libcommon/core/text.h"
#include "libcommon/pq/pq.h"
#include "libcommon/settings/ini.h"
#include "libcommon/settings/tls.h"

static void add_options(json_t *object, PQconninfoOption *options)
{
    if (!options)
        dd_out_of_memory();
    for (const PQconninfoOption *option = options; option->keyword; option++)
        if (option->val && *option->val)
            dd_json_set_text(object, option->keyword, option->val);
    PQconninfoFree(options);
}

/* The settings with their `conninfo` taken apart, and with certificates under our names. */
static json_t *flatten(const json_t *settings, struct dd_error *err)
{
    static const char *const synonyms[][2] = {
        {"sslrootcert", "ssl_ca"}, {"sslcert", "ssl_cert"}, {"sslkey", "ssl_key"}};
    json_auto_t *flat = json_object();
    /* The parser's own message could quote a password. */
    PQconninfoOption *options = PQconninfoParse(dd_json_text_or(settings, "conninfo", ""), NULL);
    if (!options) {
        dd_refuse(err, "the dsn is neither a URL nor keyword=value pairs");
        return NULL;
    }
    add_options(flat, options);
    dd_secret_remember(dd_json_text(flat, "password"));
    if (json_object_update(flat, (json_t *)settings))
        dd_out_of_memory();
    for (size_t i = 0; i < DD_COUNT(synonyms); i++) {
        json_t *value = json_object_get(flat, synonyms[i][0]);
        if (value && !json_object_get(flat, synonyms[i][1]))
            dd_json_set(flat, synonyms[i][1], json_incref(value));
        dd_json_remove(flat, synonyms[i][0]);
    }
    /* This is libpq's word for the system's store, and it asks for verify-full. */
    if (dd_text_is(dd_json_text(flat, "ssl_ca"), "system")) {
        dd_json_set_text(flat, "ssl_ca", dd_tls_system_store());
        dd_json_set_text(flat, "sslmode", dd_tls_mode_names[DD_TLS_VERIFY_FULL]);
    }
    return json_incref(flat);
}

/* All that libpq is told, but for TLS. */
static json_t *keywords_of(json_t *flat)
{
    static const char *const ours[] = {"scheme", "conninfo", "engine", "ddl_user", "ddl_password",
                                       "ssl",    "sslmode",  "ssl_ca", "ssl_cert", "ssl_key"};
    json_t *keywords = json_object();
    if (!getenv("PGCONNECT_TIMEOUT"))
        dd_json_set_text(keywords, "connect_timeout", "10");
    dd_json_set_text(keywords, "keepalives_idle", "60");
    dd_json_set_text(keywords, "fallback_application_name", dd_program_name());
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(flat, key, value)
        if (json_is_string(value))
            dd_json_set(keywords, key, json_incref(value));
    for (size_t i = 0; i < DD_COUNT(ours); i++)
        dd_json_remove(keywords, ours[i]);
    dd_json_set_text(keywords, "client_encoding", "UTF8");
    return keywords;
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

/*
 * The keywords as libpq completes them from its variables and service files. It does that only on
 * its way to connecting, so it is given a value that stops it there.
 */
static json_t *complete(json_t *keywords, struct dd_error *err)
{
    json_auto_t *doomed = json_copy(keywords);
    dd_json_set_text(doomed, "target_session_attrs", "never");
    dd_json_set_text(doomed, "password", "unused");
    PGconn *attempt = connect_with(doomed);
    json_auto_t *completed = json_object();
    add_options(completed, PQconninfo(attempt));
    const bool is_complete = json_object_get(completed, "target_session_attrs");
    if (!is_complete)
        dd_pq_fail(attempt, NULL, err);
    PQfinish(attempt);
    return is_complete ? json_incref(completed) : NULL;
}

static char *in_home(const char *name)
{
    const char *home = getenv("HOME");
    return dd_format("%s/%s", home ? home : "", name);
}

static bool service_names_mode(const char *service)
{
    const char *own = getenv("PGSERVICEFILE");
    const char *shared = getenv("PGSYSCONFDIR");
    dd_auto_free char *own_file = own ? dd_strdup(own) : in_home(".pg_service.conf");
    dd_auto_free char *shared_file =
        dd_format("%s/pg_service.conf", shared ? shared : "/etc/postgresql-common");
    const char *const groups[] = {service, NULL};
    json_auto_t *options = json_object();
    dd_ini_read(options, own_file, groups);
    if (!json_object_size(options))
        dd_ini_read(options, shared_file, groups);
    return json_object_get(options, "sslmode");
}

static struct dd_tls_wish their_wish(const json_t *completed, const char *service)
{
    const char *mode = dd_json_text(completed, "sslmode");
    dd_auto_free char *usual_authority = in_home(".postgresql/root.crt");
    /* libpq's own default reads the same as a `prefer` that someone chose. */
    if (dd_text_is(mode, "prefer") && !getenv("PGSSLMODE") &&
        !(service && service_names_mode(service)))
        mode = NULL;
    return (struct dd_tls_wish){
        .mode = mode,
        .origin = service ? "the service file or a PGSSL variable" : "a PGSSL variable",
        .names_authority = dd_json_text(completed, "sslrootcert"),
        .has_usual_authority = access(usual_authority, F_OK) == 0,
        .implies_tls = dd_json_text(completed, "sslcert") || dd_json_text(completed, "sslkey"),
    };
}

static int add_tls(json_t *keywords, struct dd_tls *tls, const json_t *flat, struct dd_error *err)
{
    json_auto_t *completed = complete(keywords, err);
    if (!completed)
        return -1;
    /* Each host may have an address that is used in its place, and some may have none. */
    const char *addresses = dd_json_text(completed, "hostaddr");
    enum dd_reach reach = dd_reach_of(addresses);
    if (!addresses || strchr(addresses, ',')) {
        const enum dd_reach by_name = dd_reach_of(dd_json_text(completed, "host"));
        reach = by_name > reach ? by_name : reach;
    }
    const struct dd_tls_wish theirs =
        their_wish(completed, dd_json_text_or(flat, "service", getenv("PGSERVICE")));
    if (dd_tls_choose(tls, flat, &theirs, reach, err))
        return -1;
    /* libpq ignores the mode on a socket. That suits one that was set for every connection. */
    if (reach == DD_REACH_SOCKET && tls->mode >= DD_TLS_REQUIRE && tls->is_explicit) {
        dd_hint(err, "set sslmode=disable, or connect to a host");
        return dd_fail(err, "TLS was asked for, but PostgreSQL offers none on a Unix socket");
    }

    dd_json_set_text(keywords, "sslmode", dd_tls_mode_names[tls->mode]);
    if (tls->ca.path)
        dd_json_set_text(keywords, "sslrootcert", tls->ca.path);
    if (tls->cert.path)
        dd_json_set_text(keywords, "sslcert", tls->cert.path);
    if (tls->key.path)
        dd_json_set_text(keywords, "sslkey", tls->key.path);
    return 0;
}

/* libpq gives no code for these. Its words stay in English, since no locale is set. */
static int explain_refusal(const PGconn *connection, const struct dd_tls *tls, struct dd_error *err)
{
    const char *words = PQerrorMessage(connection);
    dd_pq_fail(connection, NULL, err);
    if (strstr(words, "server does not support SSL"))
        return dd_tls_explain(tls, DD_OFFER_NO_TLS, err);
    if (strstr(words, "does not match host name"))
        return dd_tls_explain(tls, DD_OFFER_OTHER_NAME, err);
    if (strstr(words, "certificate verify failed") || strstr(words, "root certificate file"))
        return dd_tls_explain(tls, DD_OFFER_UNKNOWN_AUTHORITY, err);
    return -1;
}

static void ignore_notice(void *context, const char *notice)
{
    (void)context;
    (void)notice;
}

PGconn *dd_pq_connect(const json_t *settings, struct dd_error *err)
{
    json_auto_t *flat = flatten(settings, err);
    json_auto_t *keywords = flat ? keywords_of(flat) : NULL;
    dd_auto_tls tls = {0};
    if (!flat || add_tls(keywords, &tls, flat, err))
        return NULL;
    PGconn *connection = connect_with(keywords);
    if (PQstatus(connection) != CONNECTION_OK) {
        explain_refusal(connection, &tls, err);
        PQfinish(connection);
        return NULL;
    }
    PQsetNoticeProcessor(connection, ignore_notice, NULL);
    return connection;
}
