#include "libcommon/connector/snowflake/odbc.h"

#include <iconv.h>
#include <sqlext.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "libcommon/connector/builtin.h"
#include "libcommon/connector/snowflake/faults.h"
#include "libcommon/core/buf.h"

#define UTF_16 (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? "UTF-16BE" : "UTF-16LE")
_Static_assert(sizeof(SQLWCHAR) == 2, "unixODBC's wide text is UTF-16");

/* Generous, since the 3.x drivers crash on a buffer that is a little short for a timestamp. */
enum {
    PIECE_BYTES = 4096
};

static int explain(SQLSMALLINT kind, SQLHANDLE handle, struct dd_fault *fault)
{
    SQLCHAR state[SQL_SQLSTATE_SIZE + 1] = "HY000";
    SQLCHAR message[PIECE_BYTES] = "the ODBC driver failed without saying why";
    SQLINTEGER code = 0;
    SQLSMALLINT length = 0;
    (void)SQLGetDiagRec(kind, handle, 1, state, &code, message, sizeof message, &length);
    const struct dd_diagnosis diagnosis = {(char *)state, code, (char *)message,
                                           .logging_in = kind == SQL_HANDLE_DBC};
    return dd_snowflake_fault(&diagnosis, fault);
}

static bool is_ascii(const char *text)
{
    while (*text && !(*text & 0x80))
        text++;
    return !*text;
}

/* NULL for bad text. The result ends in a zero character of either width; the caller frees it. */
static void *recode(const char *to, const char *from, const char *text, size_t length)
{
    size_t room = 2 * length;
    char *recoded = dd_alloc(room + sizeof(SQLWCHAR), 1);
    char *in = (char *)text;
    char *out = recoded;
    iconv_t converter = iconv_open(to, from);
    bool opened = (intptr_t)converter != -1;
    bool done = opened && iconv(converter, &in, &length, &out, &room) != (size_t)-1;
    if (opened)
        (void)iconv_close(converter);
    if (done)
        return recoded;
    free(recoded);
    return NULL;
}

static int garbled(struct dd_fault *fault)
{
    struct dd_error err = {0};
    dd_hint(&err, "with a 3.x driver, set DriverManagerEncoding=UTF-16 in simba.snowflake.ini");
    dd_fail(&err, "text cannot be exchanged with the ODBC driver as UTF-16");
    return dd_fault_from(fault, &err);
}

static bool ask_for_version_3(SQLHENV environment)
{
    SQLPOINTER version = (SQLPOINTER)SQL_OV_ODBC3; /* NOLINT(*-int-to-ptr) */
    return SQL_SUCCEEDED(SQLSetEnvAttr(environment, SQL_ATTR_ODBC_VERSION, version, 0));
}

static bool has_driver(SQLHENV environment, const char *name)
{
    SQLCHAR found[256];
    SQLCHAR attributes[PIECE_BYTES];
    SQLSMALLINT lengths[2];
    for (SQLUSMALLINT which = SQL_FETCH_FIRST;
         SQL_SUCCEEDED(SQLDrivers(environment, which, found, sizeof found, &lengths[0], attributes,
                                  sizeof attributes, &lengths[1]));
         which = SQL_FETCH_NEXT)
        if (strcasecmp((char *)found, name) == 0)
            return true;
    return false;
}

/* unixODBC works out its files' names on first use, and a second thread can see them half made. */
static void warm_up(void)
{
    SQLHENV environment = NULL;
    if (!SQL_SUCCEEDED(SQLAllocHandle(SQL_HANDLE_ENV, NULL, &environment)))
        return; /* the link's own attempt will say why */
    if (ask_for_version_3(environment))
        (void)has_driver(environment, "");
    (void)SQLFreeHandle(SQL_HANDLE_ENV, environment);
}

int dd_odbc_start(struct dd_odbc *odbc, struct dd_fault *fault)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    (void)pthread_once(&once, warm_up);
    odbc->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    if (SQL_SUCCEEDED(SQLAllocHandle(SQL_HANDLE_ENV, NULL, &odbc->environment)) &&
        ask_for_version_3(odbc->environment) &&
        SQL_SUCCEEDED(SQLAllocHandle(SQL_HANDLE_DBC, odbc->environment, &odbc->connection)))
        return 0;
    return explain(SQL_HANDLE_ENV, odbc->environment, fault);
}

const char *dd_odbc_find_driver(const struct dd_odbc *odbc)
{
    static const char *const names[] = {"Snowflake ODBC", "SnowflakeDSIIDriver"};
    for (size_t i = 0; i < DD_COUNT(names); i++)
        if (has_driver(odbc->environment, names[i]))
            return names[i];
    return NULL;
}

int dd_odbc_connect(struct dd_odbc *odbc, const char *login, struct dd_fault *fault)
{
    dd_auto_free SQLWCHAR *wide = NULL;
    if (!is_ascii(login) && !(wide = recode(UTF_16, "UTF-8", login, strlen(login))))
        return garbled(fault);
    odbc->connected =
        wide ? SQL_SUCCEEDED(SQLDriverConnectW(odbc->connection, NULL, wide, SQL_NTS, NULL, 0, NULL,
                                               SQL_DRIVER_NOPROMPT))
             : SQL_SUCCEEDED(SQLDriverConnect(odbc->connection, NULL, (SQLCHAR *)login, SQL_NTS,
                                              NULL, 0, NULL, SQL_DRIVER_NOPROMPT));
    if (odbc->connected &&
        SQL_SUCCEEDED(SQLAllocHandle(SQL_HANDLE_STMT, odbc->connection, &odbc->statement)))
        return 0;
    return explain(SQL_HANDLE_DBC, odbc->connection, fault);
}

/*
 * unixODBC's SQLCancel frees the statement's diagnostics without a lock, so it may overlap no call
 * but the execution. After that the server's work is done, and the flag ends the fetch.
 */
void dd_odbc_cancel(struct dd_odbc *odbc)
{
    (void)pthread_mutex_lock(&odbc->lock);
    odbc->cancelled = true;
    if (odbc->executing)
        (void)SQLCancel(odbc->statement); /* version 3 reports an error even when it works */
    (void)pthread_mutex_unlock(&odbc->lock);
}

static void set_executing(struct dd_odbc *odbc, bool executing)
{
    (void)pthread_mutex_lock(&odbc->lock);
    odbc->executing = executing;
    (void)pthread_mutex_unlock(&odbc->lock);
}

static int check_cancelled(const struct dd_odbc *odbc, struct dd_fault *fault)
{
    return odbc->cancelled ? dd_fault_say(fault, "the query was cancelled") : 0;
}

static int execute(struct dd_odbc *odbc, const char *sql, struct dd_fault *fault)
{
    dd_auto_free SQLWCHAR *wide = NULL;
    if (!is_ascii(sql) && !(wide = recode(UTF_16, "UTF-8", sql, strlen(sql))))
        return garbled(fault);
    if (check_cancelled(odbc, fault))
        return -1;
    set_executing(odbc, true);
    const int outcome = wide ? SQLExecDirectW(odbc->statement, wide, SQL_NTS)
                             : SQLExecDirect(odbc->statement, (SQLCHAR *)sql, SQL_NTS);
    set_executing(odbc, false);
    if (check_cancelled(odbc, fault))
        return -1;
    return SQL_SUCCEEDED(outcome) || outcome == SQL_NO_DATA
               ? 0
               : explain(SQL_HANDLE_STMT, odbc->statement, fault);
}

/* A zero unit means that the driver wrote UTF-32. */
static int narrow(struct dd_buf *text, struct dd_fault *fault)
{
    const char *bytes = dd_buf_text(text);
    for (size_t at = 0; at + 1 < text->length; at += sizeof(SQLWCHAR))
        if (!bytes[at] && !bytes[at + 1])
            return garbled(fault);
    dd_auto_free char *narrowed = recode("UTF-8", UTF_16, bytes, text->length);
    if (!narrowed)
        return garbled(fault);
    dd_buf_truncate(text, 0);
    dd_buf_add(text, narrowed);
    return 0;
}

static int read_cell(SQLHSTMT statement, size_t column, bool wide, struct dd_buf *text,
                     const char **cell, struct dd_fault *fault)
{
    SQLWCHAR piece[PIECE_BYTES / sizeof(SQLWCHAR)];
    const SQLLEN full = PIECE_BYTES - (wide ? (SQLLEN)sizeof(SQLWCHAR) : 1);
    dd_buf_truncate(text, 0);
    *cell = NULL;
    for (bool more = true; more;) {
        SQLLEN left = 0;
        if (!SQL_SUCCEEDED(SQLGetData(statement, (SQLUSMALLINT)(column + 1),
                                      wide ? SQL_C_WCHAR : SQL_C_CHAR, piece, PIECE_BYTES, &left)))
            return explain(SQL_HANDLE_STMT, statement, fault);
        if (left == SQL_NULL_DATA)
            return 0;
        more = left == SQL_NO_TOTAL || left > full;
        dd_buf_add_bytes(text, piece, (size_t)(more ? full : left));
    }
    if (wide && narrow(text, fault))
        return -1;
    *cell = dd_buf_text(text);
    return 0;
}

static int fetch(const struct dd_odbc *odbc, bool wide, dd_row_sink *sink, void *context,
                 struct dd_fault *fault)
{
    SQLHSTMT statement = odbc->statement;
    SQLSMALLINT columns = 0;
    if (!SQL_SUCCEEDED(SQLNumResultCols(statement, &columns)))
        return explain(SQL_HANDLE_STMT, statement, fault);
    const size_t width = (size_t)columns;
    dd_auto_free struct dd_buf *texts = dd_alloc(width, sizeof *texts);
    dd_auto_free const char **cells = dd_alloc(width, sizeof *cells);
    int failed = 0;
    for (SQLRETURN outcome = 0; !failed && (outcome = SQLFetch(statement)) != SQL_NO_DATA;) {
        failed = SQL_SUCCEEDED(outcome) ? check_cancelled(odbc, fault)
                                        : explain(SQL_HANDLE_STMT, statement, fault);
        for (size_t i = 0; i < width && !failed; i++)
            failed = read_cell(statement, i, wide, &texts[i], &cells[i], fault);
        if (!failed)
            sink(context, cells, width);
    }
    for (size_t i = 0; i < width; i++)
        dd_buf_free(&texts[i]);
    return failed;
}

int dd_odbc_run(struct dd_odbc *odbc, const char *sql, bool wide, dd_row_sink *sink, void *context,
                struct dd_fault *fault)
{
    int failed = execute(odbc, sql, fault);
    if (!failed && sink)
        failed = fetch(odbc, wide, sink, context, fault);
    (void)SQLFreeStmt(odbc->statement, SQL_CLOSE); /* if it fails, so does the next statement */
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
    *odbc = (struct dd_odbc){0};
}
