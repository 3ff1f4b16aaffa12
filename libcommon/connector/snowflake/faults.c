#include "libcommon/connector/snowflake/faults.h"

#include <string.h>

#include "libcommon/connector/builtin.h"
#include "libcommon/core/secret.h"
#include "libcommon/core/text.h"

enum {
    NO_WAREHOUSE = 606,
    TIMED_OUT = 630,
    NO_SUCH_OBJECT = 2003,
    NO_SUCH_CONTAINER = 2043,
    NO_DATABASE = 90105,
    NO_SCHEMA = 90106,
    FIRST_DATA_CODE = 100000, /* from here on, errors arise from the rows */
    FIRST_SESSION_CODE = 390000,
    LAST_SESSION_CODE = 399999,
};

enum {
    POSSIBLY_CUT = 500
};

static bool in_class(const struct dd_diagnosis *diagnosis, const char *class)
{
    return strncmp(diagnosis->sqlstate, class, strlen(class)) == 0;
}

static bool is_link_lost(const struct dd_diagnosis *diagnosis)
{
    return in_class(diagnosis, "08") ||
           (diagnosis->code >= FIRST_SESSION_CODE && diagnosis->code <= LAST_SESSION_CODE);
}

/* The classes about names, features, rights, syntax, cancels and the driver manager. */
static bool never_quotes_data(const struct dd_diagnosis *diagnosis)
{
    static const char *const classes[] = {"02", "0A", "28", "42", "57", "HY008", "HYT", "IM"};
    if (diagnosis->logging_in || is_link_lost(diagnosis) || diagnosis->code == NO_DATABASE ||
        diagnosis->code == NO_SCHEMA)
        return true;
    for (size_t i = 0; i < DD_COUNT(classes); i++)
        if (in_class(diagnosis, classes[i]))
            return diagnosis->code < FIRST_DATA_CODE;
    return false;
}

static const char *remedy_for(const struct dd_diagnosis *diagnosis)
{
    if (in_class(diagnosis, "IM002"))
        return "check the dsn against `odbcinst -q -s`";
    if (in_class(diagnosis, "IM003") || strstr(diagnosis->message, "Can't open lib"))
        return DD_SNOWFLAKE_INSTALL_HINT;
    switch (diagnosis->code) {
    case NO_WAREHOUSE:
        return "set warehouse to one on which the role has USAGE";
    case TIMED_OUT:
        return "narrow the window, or raise statement_timeout (--timeout), which counts queueing";
    case NO_DATABASE:
    case NO_SCHEMA:
        return "name a database and a schema on which the role has USAGE";
    default:
        return "";
    }
}

/* Secrets are masked first, since their own spaces would be changed. */
static void add_words(struct dd_buf *words, const char *message)
{
    dd_auto_buf masked = {0};
    dd_buf_add(&masked, message);
    dd_secret_mask(&masked);
    const char *text = dd_buf_text(&masked);
    const char *end = strcasestr(text, "error trace");
    /* unixODBC cuts long messages, and half a token would escape the mask. */
    if (!end && strlen(message) >= POSSIBLY_CUT && !(end = strrchr(text, ' ')))
        end = text;
    if (end)
        dd_buf_truncate(&masked, (size_t)(end - text));
    dd_text_one_line(words, dd_buf_text(&masked));
}

int dd_snowflake_fault(const struct dd_diagnosis *diagnosis, struct dd_fault *fault)
{
    struct dd_error err = {0};
    dd_auto_buf words = {0};
    add_words(&words, diagnosis->message);
    dd_hint(&err, "%s", remedy_for(diagnosis));
    if (never_quotes_data(diagnosis))
        dd_fail(&err, "%s%s (error %ld, SQLSTATE %s)",
                diagnosis->code == TIMED_OUT ? "timeout: " : "", dd_buf_text(&words),
                diagnosis->code, diagnosis->sqlstate);
    else
        dd_fail(&err,
                "error %ld, SQLSTATE %s; the message may quote data, so it is left in the query "
                "history",
                diagnosis->code, diagnosis->sqlstate);
    if (is_link_lost(diagnosis))
        fault->cause = DD_FAULT_CONNECTION;
    else if (diagnosis->code == NO_SUCH_OBJECT || diagnosis->code == NO_SUCH_CONTAINER)
        fault->cause = DD_FAULT_ABSENT;
    return dd_fault_from(fault, &err);
}
