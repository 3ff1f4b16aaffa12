#include "libcommon/connector/mysql/connect.h"

#include <errmsg.h>
#include <pthread.h>

#include "libcommon/core/json.h"
#include "libcommon/core/program.h"
#include "libcommon/core/text.h"
#include "libcommon/settings/pem.h"

enum tls {
    TLS_OFF,
    TLS_IF_OFFERED,
    TLS_REQUIRED,
    TLS_VERIFIED
};

static const struct {
    const char *setting;
    enum mysql_option option;
} pem_settings[] = {
    {"ssl_ca", MYSQL_OPT_SSL_CA},
    {"ssl_cert", MYSQL_OPT_SSL_CERT},
    {"ssl_key", MYSQL_OPT_SSL_KEY},
};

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

static int read_tls(const json_t *settings, enum tls *tls, struct dd_error *err)
{
    static const struct {
        const char *name;
        enum tls tls;
    } modes[] = {{"disable", TLS_OFF},        {"allow", TLS_IF_OFFERED},
                 {"prefer", TLS_IF_OFFERED},  {"require", TLS_REQUIRED},
                 {"verify-ca", TLS_VERIFIED}, {"verify-full", TLS_VERIFIED}};
    const char *mode = dd_json_text(settings, "sslmode");
    if (!mode && dd_json_text(settings, "ssl_ca"))
        mode = "verify-full";
    if (!mode)
        mode = dd_text_is(dd_json_text(settings, "ssl"), "true") ? "require" : "prefer";
    for (size_t i = 0; i < DD_COUNT(modes); i++) {
        *tls = modes[i].tls;
        if (dd_text_is(mode, modes[i].name))
            return 0;
    }
    return dd_refuse(err, "sslmode '%s' is none of disable, prefer, require and verify-full", mode);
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

static int read_number(const json_t *settings, const char *key, unsigned *number,
                       struct dd_error *err)
{
    const char *text = dd_json_text(settings, key);
    int64_t value = *number;
    if (text && (!dd_text_integer(text, &value) || value < 1 || value > 65535))
        return dd_refuse(err, "%s is not a number from 1 to 65535", key);
    *number = (unsigned)value;
    return 0;
}

static int set_options(MYSQL *connection, const json_t *settings, enum tls tls,
                       struct dd_error *err)
{
    unsigned patience = 10;
    if (read_number(settings, "connect_timeout", &patience, err))
        return -1;
    const unsigned tcp = MYSQL_PROTOCOL_TCP; /* or localhost:3307 would mean the default socket */
    bool has_port = dd_json_text(settings, "port") && !dd_json_text(settings, "socket");
    if (mysql_options(connection, MYSQL_READ_DEFAULT_GROUP, "client") ||
        mysql_options(connection, MYSQL_SET_CHARSET_NAME, "utf8mb4") ||
        mysql_options(connection, MYSQL_OPT_CONNECT_TIMEOUT, &patience) ||
        mysql_options(connection, MYSQL_OPT_LOCAL_INFILE, &(unsigned){0}) ||
        mysql_options(connection, MYSQL_OPT_SSL_ENFORCE, &(my_bool){(my_bool)(tls != TLS_OFF)}) ||
        mysql_options(connection, MYSQL_OPT_SSL_VERIFY_SERVER_CERT,
                      &(my_bool){(my_bool)(tls == TLS_VERIFIED)}) ||
        mysql_options4(connection, MYSQL_OPT_CONNECT_ATTR_ADD, "program_name", dd_program_name()) ||
        (has_port && mysql_options(connection, MYSQL_OPT_PROTOCOL, &tcp)))
        return dd_mysql_fail(connection, err);
    return 0;
}

static int log_in(MYSQL *connection, const json_t *settings, struct dd_pem *pems,
                  struct dd_error *err)
{
    enum tls tls = TLS_OFF;
    unsigned port = 0;
    if (check_keys(settings, err) || read_tls(settings, &tls, err) ||
        read_number(settings, "port", &port, err) || set_options(connection, settings, tls, err))
        return -1;
    for (size_t i = 0; i < DD_COUNT(pem_settings) && tls != TLS_OFF; i++) {
        if (dd_pem_open(&pems[i], dd_json_text(settings, pem_settings[i].setting), err))
            return -1;
        if (pems[i].path && mysql_options(connection, pem_settings[i].option, pems[i].path))
            return dd_mysql_fail(connection, err);
    }
    if (!mysql_real_connect(connection, dd_json_text(settings, "host"),
                            dd_json_text(settings, "user"), dd_json_text(settings, "password"),
                            dd_json_text(settings, "dbname"), port,
                            dd_json_text(settings, "socket"), 0))
        return dd_mysql_fail(connection, err);
    /* The library falls back to plain text without a word. */
    if (tls >= TLS_REQUIRED && !mysql_get_ssl_cipher(connection))
        return dd_fail(err, "TLS was asked for, but the server does not offer it");
    /*
     * An option file may have overridden both. Text would then be escaped for the wrong charset,
     * and a link that was restored in silence would be neither read-only nor in UTC.
     */
    if (mysql_options(connection, MYSQL_OPT_RECONNECT, &(my_bool){0}) ||
        mysql_set_character_set(connection, "utf8mb4"))
        return dd_mysql_fail(connection, err);
    return 0;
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
    struct dd_pem pems[DD_COUNT(pem_settings)] = {0};
    if (log_in(connection, settings, pems, err)) {
        mysql_close(connection);
        connection = NULL;
    }
    for (size_t i = 0; i < DD_COUNT(pems); i++)
        dd_pem_close(&pems[i]);
    return connection;
}
