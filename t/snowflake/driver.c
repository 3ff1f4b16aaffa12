/*
 * An ODBC driver that stands in for Snowflake's, as that behaves under the C locale. It passes
 * everything to server.py, at the socket $SNOWFLAKE_STANDIN, and reaches nothing else.
 *
 * Both ways, an item is a 32-bit length, -1 for NULL, and UTF-16. A request is a verb and a text.
 * A reply is "W" and a width, then "R" and the cells of each row, then "D"; or at any point "E",
 * a SQLSTATE, a code and a message.
 */
#include <sql.h>
#include <sqlext.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, *-non-const-parameter) */
/* NOLINTBEGIN(misc-unused-parameters) */
#pragma GCC diagnostic ignored "-Wunused-parameter"

enum {
    SUBSTITUTE = 0x1A
};

struct item {
    SQLWCHAR *units; /* NULL for NULL */
    size_t length, taken;
};

struct handle {
    FILE *server; /* a statement borrows its connection's */
    struct item *cells;
    size_t width;
    bool replying;
    struct item state, code, message;
};

static char narrowed(unsigned unit)
{
    return (char)(unit < 0x80 ? unit : SUBSTITUTE);
}

static void put(FILE *server, const void *text, bool wide)
{
    const SQLWCHAR *units = text;
    size_t length = wide ? 0 : strlen(text);
    while (wide && units[length])
        length++;
    SQLWCHAR *packet = calloc(length + 2, sizeof *packet);
    memcpy(packet, &(int32_t){(int32_t)length}, sizeof(int32_t));
    for (size_t i = 0; i < length; i++)
        packet[2 + i] = wide ? units[i] : (SQLWCHAR)narrowed(((const SQLCHAR *)text)[i]);
    (void)send(fileno(server), packet, (length + 2) * sizeof *packet, MSG_NOSIGNAL);
    free(packet);
}

static bool get(FILE *server, struct item *item)
{
    int32_t length = 0;
    free(item->units);
    *item = (struct item){0};
    if (fread(&length, sizeof length, 1, server) != 1)
        return false;
    if (length < 0)
        return true;
    item->length = (size_t)length;
    item->units = calloc(item->length + 1, sizeof *item->units);
    return fread(item->units, sizeof *item->units, item->length, server) == item->length;
}

static long number_in(const struct item *item)
{
    long number = 0;
    for (size_t i = 0; i < item->length; i++)
        number = number * 10 + (item->units[i] - '0');
    return number;
}

/* Copies what fits of the part not yet taken, with a terminator. Returns how much there was. */
static size_t take(struct item *item, void *out, size_t room, bool wide)
{
    const size_t left = item->length - item->taken;
    const size_t count = left < room ? left : room - 1;
    for (size_t i = 0; i <= count; i++) {
        SQLWCHAR unit = i < count ? item->units[item->taken + i] : 0;
        if (wide)
            ((SQLWCHAR *)out)[i] = unit;
        else
            ((char *)out)[i] = narrowed(unit);
    }
    item->taken += count;
    return left;
}

static void set_width(struct handle *handle, size_t width)
{
    for (size_t i = 0; i < handle->width; i++)
        free(handle->cells[i].units);
    free(handle->cells);
    handle->cells = width ? calloc(width, sizeof *handle->cells) : NULL;
    handle->width = width;
}

/* Reads one part of a reply. */
static SQLRETURN advance(struct handle *handle)
{
    struct item item = {0};
    const int tag = get(handle->server, &item) && item.units ? item.units[0] : 0;
    bool whole = tag == 'W' ? get(handle->server, &item) : tag == 'R' || tag == 'D';
    if (tag == 'W')
        set_width(handle, (size_t)number_in(&item));
    for (size_t i = 0; tag == 'R' && i < handle->width; i++)
        whole = whole && get(handle->server, &handle->cells[i]);
    if (tag == 'E' && get(handle->server, &handle->state) && get(handle->server, &handle->code))
        (void)get(handle->server, &handle->message);
    free(item.units);
    handle->replying = whole && tag != 'D';
    if (!whole)
        return SQL_ERROR;
    return tag == 'D' ? SQL_NO_DATA : SQL_SUCCESS;
}

static SQLRETURN ask(struct handle *handle, const char *verb, const void *text, bool wide)
{
    if (handle->replying) /* the last cursor was not closed */
        return SQL_ERROR;
    put(handle->server, verb, false);
    put(handle->server, text, wide);
    return advance(handle);
}

static SQLRETURN log_in(struct handle *handle, const void *login, bool wide)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const char *path = getenv("SNOWFLAKE_STANDIN");
    (void)snprintf(address.sun_path, sizeof address.sun_path, "%s", path ? path : "");
    handle->server = fdopen(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), "r");
    if (!path || connect(fileno(handle->server), (struct sockaddr *)&address, sizeof address) ||
        ask(handle, "login", login, wide) != SQL_NO_DATA) {
        SQLDisconnect(handle);
        return SQL_ERROR;
    }
    return SQL_SUCCESS;
}

static SQLRETURN diagnose(struct handle *handle, SQLSMALLINT record, void *state, SQLINTEGER *code,
                          void *message, SQLSMALLINT room, SQLSMALLINT *length, bool wide)
{
    if (record != 1 || !handle->message.units)
        return SQL_NO_DATA;
    handle->state.taken = handle->message.taken = 0;
    take(&handle->state, state, SQL_SQLSTATE_SIZE + 1, wide);
    take(&handle->message, message, (size_t)room, wide);
    *code = (SQLINTEGER)number_in(&handle->code);
    *length = (SQLSMALLINT)handle->message.taken;
    return SQL_SUCCESS;
}

SQLRETURN SQLAllocHandle(SQLSMALLINT kind, SQLHANDLE parent, SQLHANDLE *made)
{
    struct handle *handle = *made = calloc(1, sizeof *handle);
    if (kind == SQL_HANDLE_STMT)
        handle->server = ((struct handle *)parent)->server;
    return SQL_SUCCESS;
}

SQLRETURN SQLFreeHandle(SQLSMALLINT kind, SQLHANDLE freed)
{
    struct handle *handle = freed;
    set_width(handle, 0);
    free(handle->state.units);
    free(handle->code.units);
    free(handle->message.units);
    free(handle);
    return SQL_SUCCESS;
}

SQLRETURN SQLSetEnvAttr(SQLHENV environment, SQLINTEGER which, SQLPOINTER value, SQLINTEGER length)
{
    return SQL_SUCCESS;
}

SQLRETURN SQLDriverConnect(SQLHDBC connection, SQLHWND window, SQLCHAR *login, SQLSMALLINT length,
                           SQLCHAR *out, SQLSMALLINT room, SQLSMALLINT *used, SQLUSMALLINT prompt)
{
    return log_in(connection, login, false);
}

SQLRETURN SQLDriverConnectW(SQLHDBC connection, SQLHWND window, SQLWCHAR *login, SQLSMALLINT length,
                            SQLWCHAR *out, SQLSMALLINT room, SQLSMALLINT *used, SQLUSMALLINT prompt)
{
    return log_in(connection, login, true);
}

SQLRETURN SQLDisconnect(SQLHDBC connection)
{
    return fclose(((struct handle *)connection)->server) ? SQL_ERROR : SQL_SUCCESS;
}

SQLRETURN SQLExecDirect(SQLHSTMT statement, SQLCHAR *sql, SQLINTEGER length)
{
    return ask(statement, "run", sql, false);
}

SQLRETURN SQLExecDirectW(SQLHSTMT statement, SQLWCHAR *sql, SQLINTEGER length)
{
    return ask(statement, "run", sql, true);
}

SQLRETURN SQLNumResultCols(SQLHSTMT statement, SQLSMALLINT *width)
{
    *width = (SQLSMALLINT)((struct handle *)statement)->width;
    return SQL_SUCCESS;
}

SQLRETURN SQLFetch(SQLHSTMT statement)
{
    return advance(statement);
}

/* A BINARY travels as hex. */
static SQLRETURN get_bytes(struct item *cell, unsigned char *out, SQLLEN room, SQLLEN *length)
{
    *length = (SQLLEN)(cell->length - cell->taken) / 2;
    for (SQLLEN i = 0; i < room && i < *length; i++) {
        char digits[3];
        take(cell, digits, sizeof digits, false);
        out[i] = (unsigned char)strtol(digits, NULL, 16);
    }
    return *length > room ? SQL_SUCCESS_WITH_INFO : SQL_SUCCESS;
}

static SQLRETURN get_double(struct item *cell, double *out, SQLLEN *length)
{
    char digits[32];
    take(cell, digits, sizeof digits, false);
    *out = strtod(digits, NULL);
    *length = sizeof *out;
    return SQL_SUCCESS;
}

SQLRETURN SQLGetData(SQLHSTMT statement, SQLUSMALLINT column, SQLSMALLINT type, SQLPOINTER out,
                     SQLLEN room, SQLLEN *length)
{
    struct item *cell = &((struct handle *)statement)->cells[column - 1];
    const size_t unit = type == SQL_C_WCHAR ? sizeof(SQLWCHAR) : 1;
    if (!cell->units) {
        *length = SQL_NULL_DATA;
        return SQL_SUCCESS;
    }
    if (type == SQL_C_BINARY)
        return get_bytes(cell, out, room, length);
    if (type == SQL_C_DOUBLE)
        return get_double(cell, out, length);
    /* A long value's length is told at some calls and not at others. */
    const bool is_first = cell->taken == 0;
    *length = (SQLLEN)(take(cell, out, (size_t)room / unit, unit > 1) * unit);
    if (cell->taken == cell->length)
        return SQL_SUCCESS;
    *length = is_first ? SQL_NO_TOTAL : *length;
    return SQL_SUCCESS_WITH_INFO;
}

SQLRETURN SQLFreeStmt(SQLHSTMT statement, SQLUSMALLINT option)
{
    while (option == SQL_CLOSE && ((struct handle *)statement)->replying)
        advance(statement);
    return SQL_SUCCESS;
}

SQLRETURN SQLCancel(SQLHSTMT statement)
{
    put(((struct handle *)statement)->server, "cancel", false);
    return SQL_SUCCESS;
}

SQLRETURN SQLGetDiagRec(SQLSMALLINT kind, SQLHANDLE handle, SQLSMALLINT record, SQLCHAR *state,
                        SQLINTEGER *code, SQLCHAR *message, SQLSMALLINT room, SQLSMALLINT *length)
{
    return diagnose(handle, record, state, code, message, room, length, false);
}

SQLRETURN SQLGetDiagRecW(SQLSMALLINT kind, SQLHANDLE handle, SQLSMALLINT record, SQLWCHAR *state,
                         SQLINTEGER *code, SQLWCHAR *message, SQLSMALLINT room, SQLSMALLINT *length)
{
    return diagnose(handle, record, state, code, message, room, length, true);
}

/* The driver manager asks for diagnostic records only from a driver that has these too. */
SQLRETURN SQLGetDiagField(SQLSMALLINT kind, SQLHANDLE handle, SQLSMALLINT record, SQLSMALLINT field,
                          SQLPOINTER out, SQLSMALLINT room, SQLSMALLINT *length)
{
    return SQL_NO_DATA;
}

SQLRETURN SQLGetDiagFieldW(SQLSMALLINT kind, SQLHANDLE handle, SQLSMALLINT record,
                           SQLSMALLINT field, SQLPOINTER out, SQLSMALLINT room, SQLSMALLINT *length)
{
    return SQL_NO_DATA;
}

/* NOLINTEND(misc-unused-parameters) */
/* NOLINTEND(readability-inconsistent-declaration-parameter-name, *-non-const-parameter) */
