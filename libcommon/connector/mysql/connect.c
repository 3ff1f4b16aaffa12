#include "libcommon/connector/mysql/connect.h"

#include <errmsg.h>
#include <pthread.h>
#include <string.h>

#include "libcommon/connector/mysql/options.h"
#include "libcommon/core/json.h"
#include "libcommon/core/program.h"
#include "libcommon/core/text.h"

static bool never_quotes_data(unsigned code)
{
    /* Logins, rights, names, syntax, resources, locks, interruptions and timeouts. */
    static const unsigned codes[] = {1021, 1040, 1041, 1044, 1045, 1046, 1049, 1053, 1054,
                                     1064, 1114, 1129, 1130, 1142, 1143, 1146, 1153, 1203,
                                     1205, 1213, 1226, 1227, 1267, 1305, 1317, 1356, 1370,
                                     1698, 1792, 1927, 1969, 3024, 3159, 4031};
    for (size_t i = 0; i < DD_COUNT(codes); i++)
        if (code == codes[i])
            return true;
    return code >= CR_MIN_ERROR && code <= CR_MAX_ERROR;
}

int dd_mysql_fail(MYSQL *connection, struct dd_error *err)
{
    unsigned code = mysql_errno(connection);
    if (code == 1969 || code == 3024)
        return dd_fail(err, "timeout: %s (error %u)", mysql_error(connection), code);
    if (never_quotes_data(code))
        return dd_fail(err, "%s (error %u)", mysql_error(connection), code);
    return dd_fail(err, "error %u, SQLSTATE %s; the message may quote data, so it is left out",
                   code, mysql_sqlstate(connection));
}

/* A mistyped sslmode must not pass for no TLS. */
static int check_keys(const json_t *settings, struct dd_error *err)
{
    json_auto_t *known = json_pack("[sssssssssssssss]", "scheme", "host", "port", "user",
                                   "password", "dbname", "socket", "ssl", "sslmode", "ssl_ca",
                                   "ssl_cert", "ssl_key", "engine", "charset", "connect_timeout");
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach((json_t *)settings, key, value)
        if (!dd_json_contains(known, key))
            return dd_refuse(err, "'%s' is not a MySQL connection setting", key);
    return 0;
}

/* Where to connect, and as whom. Text that is NULL is left to the library. */
struct login {
    const char *host, *socket, *user, *password, *database;
    unsigned port, patience;
    enum dd_reach reach;
};

static int read_number(const char *text, const char *key, unsigned *number, struct dd_error *err)
{
    int64_t value = *number;
    if (text && (!dd_text_integer(text, &value) || value < 0 || value > 65535))
        return dd_refuse(err, "%s is not a number from 0 to 65535", key);
    *number = (unsigned)value;
    return 0;
}

static int read_login(struct login *login, const json_t *settings, const json_t *options,
                      struct dd_error *err)
{
    *login = (struct login){
        .host = dd_json_text_or(settings, "host", dd_json_text_or(options, "host", "localhost")),
        .socket = dd_json_text_or(settings, "socket", dd_json_text(options, "socket")),
        .user = dd_json_text_or(settings, "user", dd_json_text(options, "user")),
        .password = dd_json_text_or(settings, "password", dd_json_text(options, "password")),
        .database = dd_json_text_or(settings, "dbname", dd_json_text(options, "database")),
        .patience = 10,
    };
    /* The library would take such a host for a list of options, which could turn TLS off. */
    if (strpbrk(login->host, ";=/") || *login->host == '@')
        return dd_refuse(err, "the host is no name or address; give a Unix socket as socket=PATH");
    const bool wants_tcp = !dd_json_text(settings, "socket") &&
                           (dd_json_text(settings, "port") ||
                            dd_text_same_but_case(dd_json_text_or(options, "protocol", ""), "tcp"));
    login->reach = dd_reach_of(login->host);
    if (dd_text_is(login->host, "localhost") && !wants_tcp)
        login->reach = DD_REACH_SOCKET;

    const char *port = dd_json_text_or(settings, "port", dd_json_text(options, "port"));
    const char *patience =
        dd_json_text_or(settings, "connect_timeout", dd_json_text(options, "connect-timeout"));
    if (read_number(port, "port", &login->port, err))
        return -1;
    return read_number(patience, "connect_timeout", &login->patience, err);
}

/*
 * Told only to use TLS, the library logs in without it where the server has none. It refuses first,
 * before any password, if it has a name or a fingerprint to check; and an empty fingerprint is one
 * that every certificate passes. Given an authority, it always checks who signed.
 */
static int set_tls(MYSQL *connection, const json_t *options, const struct dd_tls *tls)
{
    const my_bool is_used = (my_bool)(tls->mode != DD_TLS_DISABLE);
    const my_bool checks_name = (my_bool)(tls->mode == DD_TLS_VERIFY_FULL);
    const bool is_unnamed = tls->mode == DD_TLS_REQUIRE || tls->mode == DD_TLS_VERIFY_CA;
    return mysql_options(connection, MYSQL_OPT_SSL_ENFORCE, &is_used) ||
           mysql_options(connection, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &checks_name) ||
           (is_unnamed && mysql_options(connection, MARIADB_OPT_TLS_PEER_FP, "")) ||
           my_options_apply(connection, options, tls) ||
           (tls->ca.path && mysql_options(connection, MYSQL_OPT_SSL_CA, tls->ca.path)) ||
           (tls->cert.path && mysql_options(connection, MYSQL_OPT_SSL_CERT, tls->cert.path)) ||
           (tls->key.path && mysql_options(connection, MYSQL_OPT_SSL_KEY, tls->key.path));
}

/* From version 3.4 even an empty fingerprint makes the library verify, which `require` must not. */
#if MARIADB_PACKAGE_VERSION_ID >= 30400
static _Thread_local MYSQL *unverified; /* the callback is given no way to reach it */

static int accept_certificate(void *tls, unsigned checks)
{
    (void)tls;
    (void)checks;
    unverified->net.tls_verify_status = MARIADB_TLS_VERIFY_OK;
    return 0;
}

static int waive_verifying(MYSQL *connection)
{
    unverified = connection;
    return mysql_optionsv(connection, MARIADB_OPT_TLS_VERIFICATION_CALLBACK, accept_certificate);
}
#else
static int waive_verifying(MYSQL *connection)
{
    (void)connection;
    return 0;
}
#endif

static int set_options(MYSQL *connection, const struct login *login)
{
    const unsigned protocol =
        login->reach == DD_REACH_SOCKET ? MYSQL_PROTOCOL_SOCKET : MYSQL_PROTOCOL_TCP;
    return mysql_options(connection, MYSQL_SET_CHARSET_NAME, "utf8mb4") ||
           mysql_options(connection, MYSQL_OPT_CONNECT_TIMEOUT, &login->patience) ||
           mysql_options(connection, MYSQL_OPT_LOCAL_INFILE, &(unsigned){0}) ||
           mysql_options(connection, MYSQL_OPT_PROTOCOL, &protocol) ||
           mysql_options4(connection, MYSQL_OPT_CONNECT_ATTR_ADD, "program_name",
                          dd_program_name());
}

/* All failures of TLS have one code, so only the library's words tell them apart. */
static int explain_refusal(MYSQL *connection, const struct dd_tls *tls, struct dd_error *err)
{
    const char *words = mysql_error(connection);
    dd_mysql_fail(connection, err);
    if (mysql_errno(connection) != CR_SSL_CONNECTION_ERROR)
        return -1;
    if (strstr(words, "does not support"))
        return dd_tls_explain(tls, DD_OFFER_NO_TLS, err);
    if (strstr(words, "Validation of") || strstr(words, "Hostname"))
        return dd_tls_explain(tls, DD_OFFER_OTHER_NAME, err);
    if (strstr(words, "certificate") && !strstr(words, "alert"))
        return dd_tls_explain(tls, DD_OFFER_UNKNOWN_AUTHORITY, err);
    return -1;
}

static int log_in(MYSQL *connection, const json_t *settings, struct dd_error *err)
{
    json_auto_t *options = my_options_read();
    struct login login = {0};
    struct dd_tls_wish theirs = {0};
    dd_auto_tls tls = {0};
    if (check_keys(settings, err) || read_login(&login, settings, options, err) ||
        my_options_wish(&theirs, options, login.reach, err) ||
        dd_tls_choose(&tls, settings, &theirs, login.reach, err))
        return -1;
    const bool takes_any_certificate = tls.mode == DD_TLS_REQUIRE && !tls.ca.path &&
                                       !theirs.names_authority && !my_options_pin(options);
    if (set_options(connection, &login) || set_tls(connection, options, &tls) ||
        (takes_any_certificate && waive_verifying(connection)))
        return dd_mysql_fail(connection, err);
    if (!mysql_real_connect(connection, login.host, login.user, login.password, login.database,
                            login.port, login.socket, 0))
        return explain_refusal(connection, &tls, err);
    if (tls.mode >= DD_TLS_REQUIRE && !mysql_get_ssl_cipher(connection))
        return dd_fail(err, "libmariadb %s connected without TLS, though TLS was required",
                       mysql_get_client_info());
    /* An option file may name another charset, by which constants would then be escaped. */
    if (dd_text_is(mysql_character_set_name(connection), "utf8mb4"))
        return 0;
    return mysql_set_character_set(connection, "utf8mb4") ? dd_mysql_fail(connection, err) : 0;
}

static void start_library(void)
{
    (void)mysql_library_init(0, NULL, NULL); /* if it fails, so does mysql_init() */
}

MYSQL *dd_mysql_connect(const json_t *settings, struct dd_error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    (void)pthread_once(&once, start_library);
    MYSQL *connection = mysql_init(NULL);
    if (!connection)
        dd_out_of_memory();
    if (log_in(connection, settings, err) == 0)
        return connection;
    mysql_close(connection);
    return NULL;
}
