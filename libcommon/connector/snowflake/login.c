#include "libcommon/connector/snowflake/login.h"

#include <string.h>

#include "libcommon/connector/odbc/words.h"
#include "libcommon/core/json.h"
#include "libcommon/core/program.h"
#include "libcommon/core/text.h"

static const char domain[] = ".snowflakecomputing.";

static bool is_known(const char *key)
{
    static const char *const known[] = {
        "scheme",        "account",
        "host",          "port",
        "user",          "dbname",
        "schema",        "warehouse",
        "role",          "password",
        "token",         "authenticator",
        "private_key",   "private_key_passphrase",
        "driver",        "dsn",
        "use_proxy_env",
    };
    for (size_t i = 0; i < DD_COUNT(known); i++)
        if (dd_text_is(key, known[i]))
            return true;
    return false;
}

/* The drivers let an unknown key pass, so a mistyped role would go unnoticed. */
static int check_keys(const json_t *settings, struct dd_error *err)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach((json_t *)settings, key, value)
        if (!is_known(key))
            return dd_refuse(err, "'%s' is not a Snowflake connection setting", key);
    return 0;
}

/*
 * No certificate matches an underscore, so the host name has hyphens. A key pair's token must name
 * the account as it is spelled, without a region, so the driver is told that too.
 */
static void add_account(struct dd_buf *out, const char *account)
{
    dd_auto_free char *server = dd_format("%s%scom", account, domain);
    for (char *at = server; (at = strchr(at, '_'));)
        *at = '-';
    dd_auto_free char *without_region = dd_strndup(account, strcspn(account, "."));
    dd_odbc_add_attribute(out, "SERVER", server);
    dd_odbc_add_attribute(out, "ACCOUNT", without_region);
}

/* In a URL the account stands where a host would. */
static void add_server(struct dd_buf *out, const json_t *settings)
{
    const char *host = dd_json_text(settings, "host");
    const char *port = dd_json_text(settings, "port");
    const char *account = dd_json_text(settings, "account");
    const char *name = host ? host : account;
    if (name && (strcasestr(name, domain) || (host && (account || port)))) {
        dd_odbc_add_attribute(out, "SERVER", name);
        dd_odbc_add_attribute(out, "ACCOUNT", host ? account : NULL);
    } else if (name) {
        add_account(out, name);
    }
    dd_odbc_add_attribute(out, "PORT", port);
    dd_odbc_add_attribute(out, "USE_PROXY_ENV", dd_json_text(settings, "use_proxy_env"));
}

/* A URL's path is DATABASE or DATABASE/SCHEMA. */
static void add_namespace(struct dd_buf *out, const json_t *settings)
{
    const char *path = dd_json_text(settings, "dbname");
    const char *schema = dd_json_text(settings, "schema");
    const char *slash = path ? strchr(path, '/') : NULL;
    dd_auto_free char *database = path ? dd_strndup(path, strcspn(path, "/")) : NULL;
    dd_odbc_add_attribute(out, "DATABASE", database);
    dd_odbc_add_attribute(out, "SCHEMA", schema || !slash ? schema : slash + 1);
}

/* Only the strongest credential is sent. */
static void add_credentials(struct dd_buf *out, const json_t *settings, const char *key_file)
{
    const char *authenticator = dd_json_text(settings, "authenticator");
    const char *token = dd_json_text(settings, "token");
    dd_odbc_add_attribute(out, "UID", dd_json_text(settings, "user"));
    if (key_file) {
        dd_odbc_add_attribute(out, "AUTHENTICATOR",
                              authenticator ? authenticator : "SNOWFLAKE_JWT");
        dd_odbc_add_attribute(out, "PRIV_KEY_FILE", key_file);
        dd_odbc_add_secret(out, "PRIV_KEY_FILE_PWD",
                           dd_json_text(settings, "private_key_passphrase"));
    } else if (token) {
        dd_odbc_add_attribute(out, "AUTHENTICATOR", authenticator ? authenticator : "oauth");
        dd_odbc_add_secret(out, "TOKEN", token);
    } else {
        dd_odbc_add_attribute(out, "AUTHENTICATOR", authenticator);
        dd_odbc_add_secret(out, "PWD", dd_json_text(settings, "password"));
    }
}

const char *dd_snowflake_find_driver(const struct dd_odbc *odbc)
{
    static const char *const names[] = {"Snowflake ODBC", "SnowflakeDSIIDriver"};
    for (size_t i = 0; i < DD_COUNT(names); i++)
        if (dd_odbc_has_driver(odbc, names[i]))
            return names[i];
    return NULL;
}

char *dd_snowflake_login(const json_t *settings, const char *driver, const char *key_file,
                         struct dd_error *err)
{
    const char *dsn = dd_json_text(settings, "dsn");
    const char *named_driver = dd_json_text(settings, "driver");
    if (check_keys(settings, err))
        return NULL;
    if (!dsn && !dd_json_text(settings, "account") && !dd_json_text(settings, "host")) {
        dd_hint(err, "write snowflake://USER@ACCOUNT/DATABASE/SCHEMA?warehouse=NAME");
        dd_refuse(err, "neither an account nor a dsn is named");
        return NULL;
    }
    struct dd_buf out = {0};
    if (dsn)
        dd_odbc_add_attribute(&out, "DSN", dsn);
    else
        dd_odbc_add_attribute(&out, "DRIVER", named_driver ? named_driver : driver);
    add_server(&out, settings);
    add_namespace(&out, settings);
    dd_odbc_add_attribute(&out, "WAREHOUSE", dd_json_text(settings, "warehouse"));
    dd_odbc_add_attribute(&out, "ROLE", dd_json_text(settings, "role"));
    dd_odbc_add_attribute(&out, "APPLICATION", dd_program_name());
    dd_odbc_add_attribute(&out, "LOGIN_TIMEOUT", "30");
    add_credentials(&out, settings, key_file);
    return out.data;
}
