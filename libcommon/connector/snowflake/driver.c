/* Runs queries through Snowflake's ODBC driver, of either generation. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "libcommon/connector/builtin.h"
#include "libcommon/connector/odbc/fetch.h"
#include "libcommon/connector/snowflake/dialect.h"
#include "libcommon/connector/snowflake/faults.h"
#include "libcommon/connector/snowflake/login.h"
#include "libcommon/core/json.h"
#include "libcommon/core/program.h"
#include "libcommon/settings/pem.h"

struct link {
    struct dd_odbc odbc;
    struct dd_pem key;
    long timeout_seconds;
};

/* Every parameter with which an account or a user could change an answer, or cut it short. */
static const char setup_format[] =
    "ALTER SESSION SET TIMEZONE = 'UTC', QUERY_TAG = '%s', ROWS_PER_RESULTSET = 0,"
    " MULTI_STATEMENT_COUNT = 1, QUOTED_IDENTIFIERS_IGNORE_CASE = FALSE,"
    " DATE_INPUT_FORMAT = 'AUTO', TIME_INPUT_FORMAT = 'AUTO', TIMESTAMP_INPUT_FORMAT = 'AUTO',"
    " ODBC_TREAT_DECIMAL_AS_INT = FALSE, ABORT_DETACHED_QUERY = TRUE";

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static void link_close(void *handle)
{
    struct link *link = handle;
    dd_odbc_close(&link->odbc);
    dd_pem_close(&link->key);
    free(link);
}

static char *word_login(struct link *link, const json_t *settings, struct dd_error *err)
{
    if (dd_pem_open(&link->key, dd_json_text(settings, "private_key"), err))
        return NULL;
    if (link->key.path && access(link->key.path, R_OK)) { /* the "path" could be the key itself */
        dd_fail(err, "cannot read the file that private_key names: %s", strerror(errno));
        return NULL;
    }
    const bool is_named = dd_json_text(settings, "driver") || dd_json_text(settings, "dsn");
    const char *driver = is_named ? NULL : dd_snowflake_find_driver(&link->odbc);
    char *login = dd_snowflake_login(settings, driver, link->key.path, err);
    if (!login || is_named || driver)
        return login;
    free(login);
    dd_hint(err, DD_SNOWFLAKE_INSTALL_HINT);
    dd_fail(err, "no Snowflake ODBC driver is registered with unixODBC");
    return NULL;
}

static int set_up(struct link *link, const json_t *settings, struct dd_fault *fault)
{
    struct dd_error err = {0};
    if (dd_odbc_start(&link->odbc, dd_snowflake_fault, fault))
        return -1;
    dd_auto_free char *login = word_login(link, settings, &err);
    if (!login)
        return dd_fault_from(fault, &err);
    if (dd_odbc_connect(&link->odbc, login, !dd_odbc_is_ascii(login), fault))
        return -1;
    dd_auto_free char *setup = dd_format(setup_format, dd_program_name());
    return dd_odbc_command(&link->odbc, setup, fault);
}

static void *link_connect(const struct dd_setting *settings, struct dd_fault *fault)
{
    json_auto_t *object = dd_settings_object(settings);
    struct link *link = dd_alloc(1, sizeof *link);
    if (set_up(link, object, fault) == 0)
        return link;
    link_close(link);
    return NULL;
}

static const struct dd_dialect *link_dialect(void *handle)
{
    (void)handle;
    return &dd_snowflake_dialect;
}

static int set_timeout(struct link *link, long seconds, struct dd_fault *fault)
{
    const long longest = 7L * 24 * 60 * 60;
    if (link->timeout_seconds == seconds)
        return 0;
    dd_auto_free char *sql = dd_format("ALTER SESSION SET STATEMENT_TIMEOUT_IN_SECONDS = %ld",
                                       seconds > longest ? longest : seconds);
    if (dd_odbc_command(&link->odbc, sql, fault))
        return -1;
    link->timeout_seconds = seconds;
    return 0;
}

/* Snowflake has no read-only session, so nothing that could write is sent. */
static int link_query(void *handle, const char *sql, long timeout_seconds, dd_row_sink *sink,
                      void *context, struct dd_fault *fault)
{
    struct link *link = handle;
    const bool lists_names = starts_with(sql, "SHOW ");
    if (!lists_names && !starts_with(sql, "SELECT "))
        return dd_fault_say(fault, "only SELECT and SHOW are sent to Snowflake");
    if (set_timeout(link, timeout_seconds, fault))
        return -1;
    int failed = dd_odbc_execute(&link->odbc, sql, fault);
    if (!failed)
        failed = dd_odbc_fetch_text(&link->odbc, lists_names, sink, context, fault);
    dd_odbc_finish(&link->odbc);
    const bool cannot_have_key =
        fault->cause == DD_FAULT_ABSENT && starts_with(sql, DD_SNOWFLAKE_SHOW_KEYS);
    return cannot_have_key ? 0 : failed;
}

static void link_cancel(void *handle)
{
    struct link *link = handle;
    dd_odbc_cancel(&link->odbc);
}

static char *quote_name(void *handle, const char *name)
{
    (void)handle;
    return dd_snowflake_quote_name(name);
}

static char *quote_text(void *handle, const char *text)
{
    (void)handle;
    return dd_snowflake_quote_text(text);
}

const struct dd_connector dd_snowflake_connector = {
    .abi = DD_CONNECTOR_ABI,
    .driver.connect = link_connect,
    .driver.dialect = link_dialect,
    .driver.query = link_query,
    .driver.cancel = link_cancel,
    .driver.close = link_close,
    .driver.quote_name = quote_name,
    .driver.quote_text = quote_text,
};
