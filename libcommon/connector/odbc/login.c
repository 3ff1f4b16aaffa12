#include "libcommon/connector/odbc/login.h"

#include <odbcinst.h>
#include <stdlib.h>
#include <string.h>

#include "libcommon/connector/odbc/quirks.h"
#include "libcommon/connector/odbc/words.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/settings/attributes.h"
#include "libcommon/settings/tls.h"

enum {
    VALUE_BYTES = 4096
};

/* The data source's name or the connection string. In odbc://USER@DSN it stands as the host. */
static const char *find_source(json_t *settings, struct dd_error *err)
{
    const char *source = NULL;
    const char *key = NULL;
    json_t *value = NULL;
    dd_hint(err, "write odbc:DSN, or 'odbc:DRIVER=NAME;KEYWORD=VALUE'");
    json_object_foreach(settings, key, value) {
        if (dd_text_is(key, "path") || dd_text_is(key, "dsn") || dd_text_is(key, "host")) {
            source = json_string_value(value);
        } else if (!dd_text_is(key, "scheme") && !dd_text_is(key, "user") &&
                   !dd_text_is(key, "password")) {
            dd_refuse(err, "'%s' is not an ODBC connection setting", key);
            return NULL;
        }
    }
    if (source && *source)
        return source;
    dd_refuse(err, "no data source is named");
    return NULL;
}

/* What the string says, or else its data source, which `given` then keeps; or NULL. */
static const char *attribute(json_t *given, const char *keyword)
{
    const char *source = dd_json_text(given, "DSN");
    char value[VALUE_BYTES] = "";
    if (source && !json_object_get(given, keyword) &&
        SQLGetPrivateProfileString(source, keyword, "", value, sizeof value, "odbc.ini") > 0)
        dd_json_set(given, keyword, json_string_nocheck(value));
    const char *found = dd_json_text(given, keyword);
    return found && *found ? found : NULL;
}

/* A driver may be registered under any name, or be given by its path. */
static const struct dd_odbc_quirks *quirks_of_driver(json_t *given)
{
    const char *driver = attribute(given, "DRIVER");
    char library[VALUE_BYTES] = "";
    if (driver)
        (void)SQLGetPrivateProfileString(driver, "Driver", driver, library, sizeof library,
                                         "odbcinst.ini"); /* it leaves the default, or nothing */
    const struct dd_odbc_quirks *quirks = dd_odbc_quirks_of_library(library);
    return *quirks->engine || !driver ? quirks : dd_odbc_quirks_of(driver);
}

static void add_defaults(struct dd_buf *login, json_t *given, const char *attributes)
{
    json_auto_t *defaults = dd_attributes_parse(attributes);
    const char *keyword = NULL;
    json_t *value = NULL;
    json_object_foreach(defaults, keyword, value)
        if (!attribute(given, keyword))
            dd_odbc_add_attribute(login, keyword, json_string_value(value));
}

static enum dd_reach reach_of(json_t *given)
{
    const enum dd_reach one = dd_reach_of(attribute(given, "SERVER"));
    const enum dd_reach other = dd_reach_of(attribute(given, "SERVERNAME"));
    return one > other ? one : other;
}

/* Left to itself, this driver uses no TLS, even if it is given a certificate. */
static int secure_postgres(struct dd_buf *login, const char **remedy, json_t *given,
                           struct dd_error *err)
{
    const char *options = attribute(given, "PQOPT") ? attribute(given, "PQOPT") : "";
    if (attribute(given, "SSLMODE") || strstr(options, "sslmode"))
        return 0;
    const struct dd_tls_wish wish = {
        .origin = "pqopt",
        .names_authority = strstr(options, "sslrootcert"),
        .implies_tls = strstr(options, "sslcert"),
    };
    /* libpq has other ways to learn of a host, and may take any of them. */
    const bool may_be_far =
        strstr(options, "host") || strstr(options, "service") || getenv("PGHOSTADDR") ||
        getenv("PGSERVICE") ||
        (reach_of(given) == DD_REACH_SOCKET && dd_reach_of(getenv("PGHOST")) == DD_REACH_NETWORK);
    dd_auto_tls tls = {0};
    if (dd_tls_choose(&tls, NULL, &wish, may_be_far ? DD_REACH_NETWORK : reach_of(given), err))
        return -1;
    dd_odbc_add_attribute(login, "SSLmode", dd_tls_mode_names[tls.mode]);
    if (tls.ca.path) {
        dd_auto_free char *more = dd_format("%s sslrootcert='%s'", options, tls.ca.path);
        dd_odbc_add_attribute(login, "pqopt", more);
    }
    if (tls.mode >= DD_TLS_REQUIRE)
        *remedy = "add SSLmode=verify-full;pqopt=sslrootcert=FILE, or another SSLmode";
    return 0;
}

/* This driver logs in without TLS where the server has none, unless it has something to verify. */
static int secure_mariadb(struct dd_buf *login, const char **remedy, json_t *given,
                          struct dd_error *err)
{
    if (attribute(given, "TLSPEERFP") || attribute(given, "TLSPEERFPLIST"))
        return 0;
    const char *forced = attribute(given, "FORCETLS");
    const struct dd_tls_wish wish = {
        .origin = "the ODBC attributes",
        .names_authority = attribute(given, "SSLCA") || attribute(given, "SSLCAPATH"),
        .implies_tls = attribute(given, "SSLCERT") || (forced && !dd_text_is(forced, "0")),
    };
    const char *verifies = attribute(given, "SSLVERIFY");
    if (dd_text_is(verifies, "0") && (wish.names_authority || wish.implies_tls)) {
        dd_hint(err, "set SSLVERIFY=1, or TLSPEERFP to the certificate's fingerprint; or connect "
                     "by mysql:// with sslmode=require");
        return dd_refuse(err, "TLS was asked for, but with SSLVERIFY=0 the driver may not use it");
    }
    if (verifies)
        return 0;
    dd_auto_tls tls = {0};
    if (dd_tls_choose(&tls, NULL, &wish, reach_of(given), err))
        return -1;
    if (tls.mode < DD_TLS_REQUIRE)
        return 0;
    dd_odbc_add_attribute(login, "SSLVERIFY", "1");
    dd_odbc_add_attribute(login, "SSLCA", wish.names_authority ? NULL : dd_tls_system_store());
    *remedy = "add SSLVERIFY=1;SSLCA=FILE, or SSLVERIFY=0 to connect in clear";
    return 0;
}

int dd_odbc_word_login(struct dd_buf *login, const char **tls_remedy, json_t *settings,
                       struct dd_error *err)
{
    const char *source = find_source(settings, err);
    if (!source)
        return -1;
    if (strchr(source, '='))
        dd_buf_add(login, source);
    else
        dd_odbc_add_attribute(login, "DSN", source);
    json_auto_t *given = dd_attributes_parse(login->data);
    if (!given) {
        dd_hint(err, "put a value that holds ; in braces, and double each } inside them");
        return dd_refuse(err, "the connection string is not KEYWORD=VALUE pairs joined by ;");
    }
    while (strchr("; \t\r\n", login->data[login->length - 1]))
        dd_buf_truncate(login, login->length - 1);
    dd_odbc_add_attribute(login, "UID", dd_json_text(settings, "user"));
    dd_odbc_add_secret(login, "PWD", dd_json_text(settings, "password"));

    const struct dd_odbc_quirks *quirks = quirks_of_driver(given);
    add_defaults(login, given, quirks->defaults);
    if (dd_text_is(quirks->engine, "PostgreSQL"))
        return secure_postgres(login, tls_remedy, given, err);
    if (dd_text_is(quirks->engine, "MariaDB"))
        return secure_mariadb(login, tls_remedy, given, err);
    return 0;
}
