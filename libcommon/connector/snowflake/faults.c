#include "libcommon/connector/snowflake/faults.h"

#include <string.h>

#include "libcommon/connector/builtin.h"
#include "libcommon/connector/odbc/words.h"

/* Snowflake's own error numbers. An error that the driver makes itself has none. */
enum {
    NO_WAREHOUSE = 606,
    TIMED_OUT = 630,
    NO_SUCH_OBJECT = 2003,
    NO_SUCH_CONTAINER = 2043,
    FIRST_ACCOUNT_CODE = 90000, /* below this, errors arise from compiling the statement */
    WAREHOUSE_OVER_QUOTA = 90073,
    NO_DATABASE = 90105,
    NO_SCHEMA = 90106,
    FIRST_DATA_CODE = 100000, /* from here on, they arise from the rows */
    FIRST_SESSION_CODE = 390000,
    LAST_SESSION_CODE = 399999,
};

/* Version 4 of the driver reports a failed request or download as a bare HY000. */
static bool is_outage(const struct dd_diagnosis *diagnosis)
{
    return dd_odbc_in_class(diagnosis, "08") ||
           (dd_odbc_in_class(diagnosis, "HY000") && diagnosis->code == 0) ||
           diagnosis->code == WAREHOUSE_OVER_QUOTA ||
           (diagnosis->code >= FIRST_SESSION_CODE && diagnosis->code <= LAST_SESSION_CODE);
}

/* SHOW PRIMARY KEYS says this of event tables, and of some dynamic ones. */
static bool is_unsupported_kind(const struct dd_diagnosis *diagnosis)
{
    return diagnosis->code < FIRST_DATA_CODE && strstr(diagnosis->message, "support this domain");
}

/* The classes about names, features, rights, syntax, cancels and the driver manager. */
static bool never_quotes_rows(const struct dd_diagnosis *diagnosis)
{
    static const char *const classes[] = {"02", "0A", "28", "42", "57", "HY008", "HYT", "IM"};
    if (diagnosis->logging_in || is_outage(diagnosis))
        return true;
    if (diagnosis->code >= FIRST_DATA_CODE)
        return false;
    for (size_t i = 0; i < DD_COUNT(classes); i++)
        if (dd_odbc_in_class(diagnosis, classes[i]))
            return true;
    return dd_odbc_in_class(diagnosis, "22") && diagnosis->code > 0;
}

/* The compiler's complaint about a type can repeat a constant, which may be a key. */
static bool can_quote_constants(const struct dd_diagnosis *diagnosis)
{
    return dd_odbc_in_class(diagnosis, "22") && diagnosis->code < FIRST_ACCOUNT_CODE;
}

static const char *remedy_for(const struct dd_diagnosis *diagnosis)
{
    if (dd_odbc_in_class(diagnosis, DD_ODBC_GARBLED))
        return "with a 3.x driver, set DriverManagerEncoding=UTF-16 in simba.snowflake.ini";
    if (dd_odbc_in_class(diagnosis, "IM002"))
        return "check the dsn against `odbcinst -q -s`";
    if (dd_odbc_in_class(diagnosis, "IM003") || strstr(diagnosis->message, "Can't open lib"))
        return DD_SNOWFLAKE_INSTALL_HINT;
    switch (diagnosis->code) {
    case NO_WAREHOUSE:
        return "set warehouse to one on which the role has USAGE";
    case TIMED_OUT:
        return "narrow the window, or raise statement_timeout (--timeout), which counts queueing";
    case WAREHOUSE_OVER_QUOTA:
        return "raise the resource monitor's quota, or set another warehouse";
    case NO_DATABASE:
    case NO_SCHEMA:
        return "name a database and a schema on which the role has USAGE";
    default:
        return "";
    }
}

int dd_snowflake_fault(const struct dd_odbc *odbc, const struct dd_diagnosis *diagnosis,
                       struct dd_fault *fault)
{
    (void)odbc;
    struct dd_error err = {0};
    dd_auto_buf words = {0};
    dd_odbc_add_words(&words, diagnosis->message);
    if (can_quote_constants(diagnosis))
        dd_odbc_hide_constants(&words);
    dd_hint(&err, "%s", remedy_for(diagnosis));
    if (never_quotes_rows(diagnosis))
        dd_fail(&err, "%s%s (error %ld, SQLSTATE %s)",
                diagnosis->code == TIMED_OUT ? "timeout: " : "", dd_buf_text(&words),
                diagnosis->code, diagnosis->sqlstate);
    else
        dd_fail(&err,
                "error %ld, SQLSTATE %s; the message may quote data, so it is left in the query "
                "history",
                diagnosis->code, diagnosis->sqlstate);
    if (is_outage(diagnosis))
        fault->cause = DD_FAULT_CONNECTION;
    else if (diagnosis->code == TIMED_OUT)
        fault->cause = DD_FAULT_TIMEOUT;
    else if (diagnosis->code == NO_SUCH_OBJECT || diagnosis->code == NO_SUCH_CONTAINER ||
             is_unsupported_kind(diagnosis))
        fault->cause = DD_FAULT_ABSENT;
    return dd_fault_from(fault, &err);
}
