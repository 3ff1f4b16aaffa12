#include "libcommon/connector/snowflake/login.h"

#include <string.h>

#include "libcommon/core/json.h"
#include "libcommon/core/program.h"
#include "libcommon/core/secret.h"
#include "libcommon/core/text.h"

static const char domain[] = ".snowflakecomputing.";

/* The drivers let an unknown key pass, so a mistyped role would go unnoticed. */
static int check_keys(const json_t *settings, struct dd_error *err)
{
    json_auto_t *known =
        json_pack("[ssssssssssssssss]", "scheme", "account", "host", "port", "user", "dbname",
                  "schema", "warehouse", "role", "password", "token", "authenticator",
                  "private_key", "private_key_passphrase", "driver", "dsn");
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach((json_t *)settings, key, value)
        if (!dd_json_contains(known, key))
            return dd_refuse(err, "'%s' is not a Snowflake connection setting", key);
    return 0;
}

static void add(struct dd_buf *out, const char *keyword, const char *value)
{
    if (!value || !*value)
        return;
    dd_buf_separate(out, ";");
    dd_buf_addf(out, "%s=", keyword);
    if (!strpbrk(value, ";{}= \t\r\n")) {
        dd_buf_add(out, value);
        return;
    }
    dd_buf_add_char(out, '{');
    for (; *value; value++)
        dd_buf_add_bytes(out, *value == '}' ? "}}" : value, *value == '}' ? 2 : 1);
    dd_buf_add_char(out, '}');
}

/* A driver that quotes the connection string would show the secret in this form. */
static void add_secret(struct dd_buf *out, const char *keyword, const char *value)
{
    const size_t start = out->length + strlen(";=") + strlen(keyword);
    add(out, keyword, value);
    dd_secret_remember(value);
    if (out->length > start)
        dd_secret_remember(out->data + start);
}

/* In a URL the account stands where a host would. No certificate matches an underscore. */
static void add_server(struct dd_buf *out, const json_t *settings)
{
    const char *host = dd_json_text(settings, "host");
    const char *port = dd_json_text(settings, "port");
    const char *account = dd_json_text(settings, "account");
    const char *name = host ? host : account;
    if (name && (strcasestr(name, domain) || (host && (account || port)))) {
        add(out, "SERVER", name);
    } else if (name) {
        dd_auto_free char *server = dd_format("%s%scom", name, domain);
        for (char *at = server; (at = strchr(at, '_'));)
            *at = '-';
        add(out, "SERVER", server);
    }
    add(out, "PORT", port);
    if (host)
        add(out, "ACCOUNT", account);
}

/* A URL's path is DATABASE or DATABASE/SCHEMA. */
static void add_namespace(struct dd_buf *out, const json_t *settings)
{
    const char *path = dd_json_text(settings, "dbname");
    const char *schema = dd_json_text(settings, "schema");
    const char *slash = path ? strchr(path, '/') : NULL;
    dd_auto_free char *database = path ? dd_strndup(path, strcspn(path, "/")) : NULL;
    add(out, "DATABASE", database);
    add(out, "SCHEMA", schema || !slash ? schema : slash + 1);
}

/* Only the strongest credential is sent. */
static void add_credentials(struct dd_buf *out, const json_t *settings, const char *key_file)
{
    const char *authenticator = dd_json_text(settings, "authenticator");
    const char *token = dd_json_text(settings, "token");
    const char *implied = key_file ? "SNOWFLAKE_JWT" : token ? "oauth" : NULL;
    add(out, "UID", dd_json_text(settings, "user"));
    add(out, "AUTHENTICATOR", authenticator ? authenticator : implied);
    if (key_file) {
        add(out, "PRIV_KEY_FILE", key_file);
        add_secret(out, "PRIV_KEY_FILE_PWD", dd_json_text(settings, "private_key_passphrase"));
    } else if (token) {
        add_secret(out, "TOKEN", token);
    } else {
        add_secret(out, "PWD", dd_json_text(settings, "password"));
    }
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
    add(&out, dsn ? "DSN" : "DRIVER", dsn ? dsn : named_driver ? named_driver : driver);
    add_server(&out, settings);
    add_namespace(&out, settings);
    add(&out, "WAREHOUSE", dd_json_text(settings, "warehouse"));
    add(&out, "ROLE", dd_json_text(settings, "role"));
    add(&out, "APPLICATION", dd_program_name());
    add(&out, "LOGIN_TIMEOUT", "30");
    add_credentials(&out, settings, key_file);
    return out.data;
}
