#include "libcommon/connector/odbc/link.h"

#include <string.h>

#include "libcommon/connector/builtin.h"
#include "libcommon/connector/odbc/login.h"
#include "libcommon/connector/odbc/words.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"

enum {
    LOGIN_SECONDS = 30
};

static bool is_outage(const struct dd_diagnosis *diagnosis)
{
    return dd_odbc_in_class(diagnosis, "08") || dd_odbc_in_class(diagnosis, "HYT01");
}

/* These are about the login, the link, or a name that does not exist. */
static bool quotes_only_names(const struct dd_diagnosis *diagnosis)
{
    return diagnosis->logging_in || is_outage(diagnosis) || dd_odbc_in_class(diagnosis, "42S") ||
           dd_odbc_in_class(diagnosis, "IM");
}

/* These are about features, rights, syntax, timeouts and cancels, and can repeat the statement. */
static bool quotes_only_constants(const struct dd_diagnosis *diagnosis)
{
    static const char *const classes[] = {"0A", "28", "3D", "3F", "42", "57", "HY008", "HYT"};
    for (size_t i = 0; i < DD_COUNT(classes); i++)
        if (dd_odbc_in_class(diagnosis, classes[i]))
            return true;
    return false;
}

static const char *remedy_for(const struct dd_diagnosis *diagnosis)
{
    if (dd_odbc_in_class(diagnosis, "IM002"))
        return "check the data source's name against `odbcinst -q -s`";
    if (dd_odbc_in_class(diagnosis, "IM003") || strstr(diagnosis->message, "Can't open lib"))
        return "check the driver's name against `odbcinst -q -d`";
    if (dd_odbc_in_class(diagnosis, DD_ODBC_GARBLED))
        return "use the driver's Unicode version, or set its charset to UTF-8";
    return "";
}

static int explain(const struct dd_odbc *odbc, const struct dd_diagnosis *diagnosis,
                   struct dd_fault *fault)
{
    const struct dd_odbc_link *link = (const struct dd_odbc_link *)odbc;
    struct dd_error err = {0};
    dd_auto_buf words = {0};
    if (quotes_only_names(diagnosis)) {
        dd_odbc_add_words(&words, diagnosis->message);
    } else if (quotes_only_constants(diagnosis) || link->quirks->safe_messages) {
        dd_odbc_add_words(&words, diagnosis->message);
        dd_odbc_hide_constants(&words);
    } else {
        dd_buf_add(&words, "the driver's message may quote data, so it is left out");
    }
    dd_hint(&err, "%s", remedy_for(diagnosis));
    if (link->tls_remedy && diagnosis->logging_in &&
        (strstr(diagnosis->message, "SSL") || strstr(diagnosis->message, "certificate")))
        dd_hint(&err, "another host needs verified TLS by default; %s, or set DD_SSLMODE",
                link->tls_remedy);
    dd_fail(&err, "%s (error %ld, SQLSTATE %s)", dd_buf_text(&words), diagnosis->code,
            diagnosis->sqlstate);
    if (is_outage(diagnosis))
        fault->cause = DD_FAULT_CONNECTION;
    return dd_fault_from(fault, &err);
}

/* Leaves `text` empty if the driver does not say. */
static void get_text(const struct dd_odbc *odbc, SQLUSMALLINT which, char *text, size_t size)
{
    if (SQLGetInfo(odbc->connection, which, text, (SQLSMALLINT)size, NULL) != SQL_SUCCESS)
        *text = '\0';
}

static char get_character(const struct dd_odbc *odbc, SQLUSMALLINT which)
{
    char text[16];
    get_text(odbc, which, text, sizeof text);
    return (char)(*text == ' ' ? '\0' : *text);
}

static bool is_usable_in_queries(const struct dd_odbc *odbc, SQLUSMALLINT which)
{
    SQLUINTEGER uses = 0;
    return SQL_SUCCEEDED(SQLGetInfo(odbc->connection, which, &uses, sizeof uses, NULL)) &&
           uses & SQL_SU_DML_STATEMENTS;
}

static enum dd_folding get_folding(const struct dd_odbc *odbc)
{
    SQLUSMALLINT names = 0;
    if (!SQL_SUCCEEDED(
            SQLGetInfo(odbc->connection, SQL_IDENTIFIER_CASE, &names, sizeof names, NULL)))
        return DD_FOLD_NONE;
    if (names == SQL_IC_LOWER)
        return DD_FOLD_LOWER;
    return names == SQL_IC_UPPER ? DD_FOLD_UPPER : DD_FOLD_NONE;
}

static bool has_wide_text(struct dd_odbc *odbc)
{
    const bool listed = SQL_SUCCEEDED(SQLGetTypeInfo(odbc->statement, SQL_WVARCHAR)) &&
                        SQL_SUCCEEDED(SQLFetch(odbc->statement));
    dd_odbc_finish(odbc);
    return listed;
}

/* A driver that was built with a narrower SQLLEN writes only half of a length. */
static bool has_short_lengths(struct dd_odbc *odbc)
{
    const SQLLEN unwritten = (SQLLEN)(~(SQLULEN)0 >> 1);
    SQLLEN length = unwritten;
    char name[256];
    const bool is_read =
        SQL_SUCCEEDED(SQLGetTypeInfo(odbc->statement, SQL_ALL_TYPES)) &&
        SQL_SUCCEEDED(SQLFetch(odbc->statement)) &&
        SQL_SUCCEEDED(SQLGetData(odbc->statement, 1, SQL_C_CHAR, name, sizeof name, &length));
    dd_odbc_finish(odbc);
    return is_read && length != unwritten && length > INT32_MAX;
}

static void learn_driver(struct dd_odbc_link *link)
{
    char engine[256];
    get_text(&link->odbc, SQL_DBMS_NAME, engine, sizeof engine);
    get_text(&link->odbc, SQL_DATABASE_NAME, link->catalog, sizeof link->catalog);
    link->quirks = dd_odbc_quirks_of(engine);
    link->folding = get_folding(&link->odbc);
    link->quote = get_character(&link->odbc, SQL_IDENTIFIER_QUOTE_CHAR);
    link->escape = get_character(&link->odbc, SQL_SEARCH_PATTERN_ESCAPE);
    link->has_schemas = is_usable_in_queries(&link->odbc, SQL_SCHEMA_USAGE);
    link->has_catalogs = is_usable_in_queries(&link->odbc, SQL_CATALOG_USAGE);
    link->odbc.narrow_text = link->quirks->narrow_text || !has_wide_text(&link->odbc);
}

static bool set_attribute(const struct dd_odbc *odbc, SQLINTEGER attribute, SQLULEN value)
{
    return SQLSetConnectAttr(odbc->connection, attribute, dd_odbc_number(value), 0) == SQL_SUCCESS;
}

/*
 * The driver manager translates for a driver that has no UTF-16 functions, into the locale's
 * charset. So the link's thread gets a UTF-8 locale, whatever the process's is.
 */
int dd_odbc_link_open(struct dd_odbc_link *link, const struct dd_setting *settings,
                      struct dd_fault *fault)
{
    struct dd_error err = {0};
    json_auto_t *object = dd_settings_object(settings);
    dd_auto_buf login = {0};
    link->quirks = dd_odbc_quirks_at(0);
    if (!(link->locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL)) || !uselocale(link->locale))
        return dd_fault_say(fault, "the locale C.UTF-8 is not installed");
    if (dd_odbc_start(&link->odbc, explain, fault))
        return -1;
    if (dd_odbc_word_login(&login, &link->tls_remedy, object, &err))
        return dd_fault_from(fault, &err);
    (void)set_attribute(&link->odbc, SQL_ATTR_LOGIN_TIMEOUT, LOGIN_SECONDS); /* we have our own */
    if (dd_odbc_connect(&link->odbc, login.data, true, fault))
        return -1;
    if (has_short_lengths(&link->odbc)) {
        dd_hint(&err, "use its build for a 64-bit SQLLEN, which for Db2 is libdb2o.so");
        dd_refuse(&err, "the ODBC driver writes lengths of 32 bits, where unixODBC has 64");
        return dd_fault_from(fault, &err);
    }
    learn_driver(link);
    (void)set_attribute(&link->odbc, SQL_ATTR_ACCESS_MODE, SQL_MODE_READ_ONLY); /* only a hint */
    link->in_transactions = set_attribute(&link->odbc, SQL_ATTR_AUTOCOMMIT, SQL_AUTOCOMMIT_OFF);
    return 0;
}

void dd_odbc_link_close(struct dd_odbc_link *link)
{
    dd_odbc_close(&link->odbc);
    if (link->locale) {
        (void)uselocale(LC_GLOBAL_LOCALE);
        freelocale(link->locale);
    }
}

static bool is_dead(const struct dd_odbc *odbc)
{
    SQLULEN dead = SQL_CD_FALSE;
    return SQL_SUCCEEDED(
               SQLGetConnectAttr(odbc->connection, SQL_ATTR_CONNECTION_DEAD, &dead, 0, NULL)) &&
           dead == SQL_CD_TRUE;
}

/* Even after a success, since a driver may take a link that broke for the end of the rows. */
int dd_odbc_link_finish(struct dd_odbc_link *link, int failed, struct dd_fault *fault)
{
    dd_odbc_finish(&link->odbc);
    const bool ended =
        !link->in_transactions ||
        SQL_SUCCEEDED(SQLEndTran(SQL_HANDLE_DBC, link->odbc.connection, SQL_ROLLBACK));
    if (ended && !is_dead(&link->odbc))
        return failed;
    if (failed && fault->cause == DD_FAULT_CONNECTION)
        return failed;
    *fault = (struct dd_fault){.cause = DD_FAULT_CONNECTION};
    return dd_fault_say(fault, "the connection was lost");
}
