#include "libcommon/connector/odbc/odbc.h"

#include <errno.h>
#include <limits.h>
#include <odbcinst.h>
#include <stdint.h>
#include <string.h>

#include "libcommon/connector/builtin.h"

#define UTF_16 (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? "UTF-16BE" : "UTF-16LE")
_Static_assert(sizeof(SQLWCHAR) == 2, "unixODBC's wide text is UTF-16");

enum {
    TEXT_BYTES = 4096
};

int dd_odbc_explain(const struct dd_odbc *odbc, SQLSMALLINT kind, SQLHANDLE handle,
                    struct dd_fault *fault)
{
    SQLCHAR state[SQL_SQLSTATE_SIZE + 1] = "HY000";
    SQLCHAR message[TEXT_BYTES] = "the ODBC driver failed without saying why";
    SQLINTEGER code = 0;
    SQLSMALLINT length = 0;
    (void)SQLGetDiagRec(kind, handle, 1, state, &code, message, sizeof message, &length);
    const struct dd_diagnosis diagnosis = {
        .sqlstate = (char *)state,
        .code = code,
        .message = (char *)message,
        .logging_in = kind != SQL_HANDLE_STMT,
    };
    return odbc->explain(odbc, &diagnosis, fault);
}

int dd_odbc_check(const struct dd_odbc *odbc, SQLRETURN outcome, struct dd_fault *fault)
{
    if (SQL_SUCCEEDED(outcome))
        return 0;
    return dd_odbc_explain(odbc, SQL_HANDLE_STMT, odbc->statement, fault);
}

bool dd_odbc_is_ascii(const char *text)
{
    while (*text && !(*text & 0x80))
        text++;
    return !*text;
}

static int recode(const struct dd_odbc *odbc, iconv_t converter, const void *text, size_t length,
                  struct dd_buf *out, struct dd_fault *fault)
{
    static const struct dd_diagnosis garbled = {
        .sqlstate = DD_ODBC_GARBLED,
        .message = "text cannot be exchanged with the ODBC driver as UTF-16",
    };
    char *in = (char *)text;
    dd_buf_truncate(out, 0);
    do {
        char piece[TEXT_BYTES];
        char *end = piece;
        size_t room = sizeof piece;
        if (iconv(converter, &in, &length, &end, &room) == (size_t)-1 && errno != E2BIG)
            return odbc->explain(odbc, &garbled, fault);
        dd_buf_add_bytes(out, piece, (size_t)(end - piece));
    } while (length);
    return 0;
}

int dd_odbc_widen(const struct dd_odbc *odbc, const char *text, struct dd_buf *out,
                  struct dd_fault *fault)
{
    return recode(odbc, odbc->to_wide, text, strlen(text) + 1, out, fault);
}

int dd_odbc_narrow(const struct dd_odbc *odbc, const void *wide, size_t bytes, struct dd_buf *out,
                   struct dd_fault *fault)
{
    return recode(odbc, odbc->from_wide, wide, bytes, out, fault);
}

static bool ask_for_version_3(SQLHENV environment)
{
    return SQL_SUCCEEDED(
        SQLSetEnvAttr(environment, SQL_ATTR_ODBC_VERSION, dd_odbc_number(SQL_OV_ODBC3), 0));
}

static bool has_driver(SQLHENV environment, const char *name)
{
    SQLCHAR found[256];
    SQLCHAR attributes[TEXT_BYTES];
    SQLSMALLINT lengths[2];
    for (SQLUSMALLINT which = SQL_FETCH_FIRST;
         SQL_SUCCEEDED(SQLDrivers(environment, which, found, sizeof found, &lengths[0], attributes,
                                  sizeof attributes, &lengths[1]));
         which = SQL_FETCH_NEXT)
        if (strcasecmp((char *)found, name) == 0)
            return true;
    return false;
}

bool dd_odbc_has_driver(const struct dd_odbc *odbc, const char *name)
{
    return has_driver(odbc->environment, name);
}

/* unixODBC works out its files' names on first use, and a second thread can see them half made. */
static void warm_up(void)
{
    char unused[8]; /* libodbcinst has its own copy of those names */
    (void)SQLGetPrivateProfileString("ODBC", "Trace", "", unused, sizeof unused, "odbc.ini");
    (void)SQLGetPrivateProfileString("ODBC", "Trace", "", unused, sizeof unused, "odbcinst.ini");
    SQLHENV environment = NULL;
    if (!SQL_SUCCEEDED(SQLAllocHandle(SQL_HANDLE_ENV, NULL, &environment)))
        return; /* the link's own attempt will say why */
    if (ask_for_version_3(environment)) {
        SQLCHAR name[256];
        SQLSMALLINT length = 0;
        (void)has_driver(environment, "");
        (void)SQLDataSources(environment, SQL_FETCH_FIRST, name, sizeof name, &length, NULL, 0,
                             NULL);
    }
    (void)SQLFreeHandle(SQL_HANDLE_ENV, environment);
}

static iconv_t open_converter(const char *to, const char *from)
{
    iconv_t converter = iconv_open(to, from);
    return (intptr_t)converter == -1 ? NULL : converter;
}

int dd_odbc_start(struct dd_odbc *odbc, dd_odbc_explainer *explain, struct dd_fault *fault)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    (void)pthread_once(&once, warm_up);
    odbc->explain = explain;
    odbc->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    odbc->to_wide = open_converter(UTF_16, "UTF-8");
    odbc->from_wide = open_converter("UTF-8", UTF_16);
    if (!odbc->to_wide || !odbc->from_wide)
        return dd_fault_say(fault, "iconv cannot convert between UTF-8 and UTF-16");
    if (SQL_SUCCEEDED(SQLAllocHandle(SQL_HANDLE_ENV, NULL, &odbc->environment)) &&
        ask_for_version_3(odbc->environment) &&
        SQL_SUCCEEDED(SQLAllocHandle(SQL_HANDLE_DBC, odbc->environment, &odbc->connection)))
        return 0;
    return dd_odbc_explain(odbc, SQL_HANDLE_ENV, odbc->environment, fault);
}

static bool connect_narrow(const struct dd_odbc *odbc, const char *login)
{
    return SQL_SUCCEEDED(SQLDriverConnect(odbc->connection, NULL, (SQLCHAR *)login, SQL_NTS, NULL,
                                          0, NULL, SQL_DRIVER_NOPROMPT));
}

/*
 * For a driver without UTF-16, unixODBC converts the login back in a buffer of one byte for each
 * character. With one byte too many it leaves off the NUL, so the first NUL is counted in. With
 * more it garbles the login, which only a second try, in UTF-8, can tell from a wrong one.
 */
static bool connect_wide(const struct dd_odbc *odbc, const char *login,
                         const struct dd_buf *widened)
{
    const size_t characters = widened->length / sizeof(SQLWCHAR) - 1;
    const bool is_ascii = characters == strlen(login);
    const int length = is_ascii || characters >= SHRT_MAX ? SQL_NTS : (int)characters + 1;
    return SQL_SUCCEEDED(SQLDriverConnectW(odbc->connection, NULL, (SQLWCHAR *)widened->data,
                                           (SQLSMALLINT)length, NULL, 0, NULL,
                                           SQL_DRIVER_NOPROMPT)) ||
           (!is_ascii && connect_narrow(odbc, login));
}

int dd_odbc_connect(struct dd_odbc *odbc, const char *login, bool wide, struct dd_fault *fault)
{
    dd_auto_buf widened = {0};
    if (wide && dd_odbc_widen(odbc, login, &widened, fault))
        return -1;
    odbc->connected = wide ? connect_wide(odbc, login, &widened) : connect_narrow(odbc, login);
    if (!odbc->connected ||
        !SQL_SUCCEEDED(SQLAllocHandle(SQL_HANDLE_STMT, odbc->connection, &odbc->statement)))
        return dd_odbc_explain(odbc, SQL_HANDLE_DBC, odbc->connection, fault);
    return 0;
}

/*
 * unixODBC's SQLCancel frees the statement's diagnostics without a lock, so it may overlap only a
 * call that waits for the server. At any other time the flag ends the statement.
 */
void dd_odbc_cancel(struct dd_odbc *odbc)
{
    (void)pthread_mutex_lock(&odbc->lock);
    odbc->cancelled = true;
    if (odbc->waiting)
        (void)SQLCancel(odbc->statement); /* some drivers report an error even when it works */
    (void)pthread_mutex_unlock(&odbc->lock);
}

static int set_waiting(struct dd_odbc *odbc, bool waiting, struct dd_fault *fault)
{
    (void)pthread_mutex_lock(&odbc->lock);
    const bool cancelled = odbc->cancelled;
    odbc->waiting = waiting && !cancelled;
    (void)pthread_mutex_unlock(&odbc->lock);
    return cancelled ? dd_fault_say(fault, "the query was cancelled") : 0;
}

int dd_odbc_begin_wait(struct dd_odbc *odbc, struct dd_fault *fault)
{
    return set_waiting(odbc, true, fault);
}

/* After a cancel, a driver may report success, or the end of rows that it has thrown away. */
int dd_odbc_end_wait(struct dd_odbc *odbc, SQLRETURN outcome, struct dd_fault *fault)
{
    if (set_waiting(odbc, false, fault))
        return -1;
    return outcome == SQL_NO_DATA ? 0 : dd_odbc_check(odbc, outcome, fault);
}

int dd_odbc_execute(struct dd_odbc *odbc, const char *sql, struct dd_fault *fault)
{
    dd_auto_buf wide = {0};
    if (!dd_odbc_is_ascii(sql) && dd_odbc_widen(odbc, sql, &wide, fault))
        return -1;
    if (dd_odbc_begin_wait(odbc, fault))
        return -1;
    if (wide.data)
        return dd_odbc_end_wait(
            odbc, SQLExecDirectW(odbc->statement, (SQLWCHAR *)wide.data, SQL_NTS), fault);
    return dd_odbc_end_wait(odbc, SQLExecDirect(odbc->statement, (SQLCHAR *)sql, SQL_NTS), fault);
}

void dd_odbc_finish(struct dd_odbc *odbc)
{
    (void)SQLFreeStmt(odbc->statement, SQL_CLOSE); /* if it fails, so does the next statement */
}

int dd_odbc_command(struct dd_odbc *odbc, const char *sql, struct dd_fault *fault)
{
    int failed = dd_odbc_execute(odbc, sql, fault);
    dd_odbc_finish(odbc);
    return failed;
}

void dd_odbc_close(struct dd_odbc *odbc)
{
    if (odbc->statement)
        (void)SQLFreeHandle(SQL_HANDLE_STMT, odbc->statement);
    if (odbc->connected)
        (void)SQLDisconnect(odbc->connection);
    if (odbc->connection)
        (void)SQLFreeHandle(SQL_HANDLE_DBC, odbc->connection);
    if (odbc->environment)
        (void)SQLFreeHandle(SQL_HANDLE_ENV, odbc->environment);
    if (odbc->to_wide)
        (void)iconv_close(odbc->to_wide);
    if (odbc->from_wide)
        (void)iconv_close(odbc->from_wide);
    *odbc = (struct dd_odbc){0};
}
