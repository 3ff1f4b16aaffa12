/*
 * There are two ways to read rows. SQLGetData takes a value of any length, but costs a call for
 * each. Bound buffers take hundreds of rows a call, but cut a value that does not fit. So blocks
 * are used when the driver says that every column is short. Since drivers guess at sizes, each
 * value's length is still checked, and one that was cut is read again with SQLGetData. A cut value
 * is never passed on: if the driver cannot go back for it, the query fails.
 */
#include "libcommon/connector/odbc/fetch.h"

#include <stdlib.h>
#include <string.h>

#include "libcommon/connector/builtin.h"

enum {
    PIECE_BYTES = 4096,
    /* Generous, since Snowflake's 3.x drivers crash on a buffer a little short for a timestamp. */
    SMALLEST_SLOT_BYTES = 128,
    LONGEST_BOUND_COLUMN = 2000, /* characters */
    BLOCK_BYTES = 1 << 20,
    BLOCK_ROWS = 512,
};

struct column {
    SQLSMALLINT type;
    struct dd_buf pieces, narrowed;
    size_t slot_bytes; /* the rest is for blocks */
    char *slots;
    SQLLEN *lengths;
};

struct fetch {
    struct dd_odbc *odbc;
    const struct dd_odbc_reader *reader;
    struct column *columns;
    struct dd_odbc_value *values;
    size_t block_rows; /* 0 when rows come one at a time */
    SQLULEN fetched;
    SQLUSMALLINT statuses[BLOCK_ROWS];
};

static size_t terminator_bytes(SQLSMALLINT type)
{
    if (type == SQL_C_WCHAR)
        return sizeof(SQLWCHAR);
    return type == SQL_C_CHAR ? 1 : 0;
}

static int set_value(struct fetch *fetch, size_t index, const char *data, size_t length,
                     struct dd_fault *fault)
{
    struct column *column = &fetch->columns[index];
    if (data && column->type == SQL_C_WCHAR) {
        if (dd_odbc_narrow(fetch->odbc, data, length, &column->narrowed, fault))
            return -1;
        data = dd_buf_text(&column->narrowed);
        length = column->narrowed.length;
    }
    fetch->values[index] = (struct dd_odbc_value){.data = data, .length = length};
    return 0;
}

static int get_data(struct fetch *fetch, size_t index, struct dd_fault *fault)
{
    struct column *column = &fetch->columns[index];
    const SQLLEN full = PIECE_BYTES - (SQLLEN)terminator_bytes(column->type);
    dd_buf_truncate(&column->pieces, 0);
    for (bool more = true; more;) {
        _Alignas(double) char piece[PIECE_BYTES];
        SQLLEN left = 0;
        const SQLRETURN outcome = SQLGetData(fetch->odbc->statement, (SQLUSMALLINT)(index + 1),
                                             column->type, piece, PIECE_BYTES, &left);
        if (dd_odbc_check(fetch->odbc, outcome, fault))
            return -1;
        if (left == SQL_NULL_DATA)
            return set_value(fetch, index, NULL, 0, fault);
        if (column->type == SQL_C_DOUBLE)
            left = sizeof(double);
        more = left < 0 || left > full;
        dd_buf_add_bytes(&column->pieces, piece, (size_t)(more ? full : left));
    }
    return set_value(fetch, index, dd_buf_text(&column->pieces), column->pieces.length, fault);
}

static int read_slot(struct fetch *fetch, size_t index, size_t row, struct dd_fault *fault)
{
    const struct column *column = &fetch->columns[index];
    const char *slot = column->slots + row * column->slot_bytes;
    const SQLLEN length = column->lengths[row];
    if (length == SQL_NULL_DATA)
        return set_value(fetch, index, NULL, 0, fault);
    if (column->type == SQL_C_DOUBLE)
        return set_value(fetch, index, slot, sizeof(double), fault);
    /* Some drivers report the length that they kept, so a value that fills its slot is suspect. */
    if (length >= 0 && (size_t)length + 2 * sizeof(SQLWCHAR) < column->slot_bytes)
        return set_value(fetch, index, slot, (size_t)length, fault);
    if (!SQL_SUCCEEDED(SQLSetPos(fetch->odbc->statement, (SQLSETPOSIROW)row + 1, SQL_POSITION,
                                 SQL_LOCK_NO_CHANGE)))
        return dd_fault_say(fault, "a value is longer than the ODBC driver declared its column to "
                                   "be, and the driver cut it short");
    return get_data(fetch, index, fault);
}

/* The bytes that hold any value of the column; 0 if it is long, or the driver does not say. */
static size_t slot_bytes_for(const struct fetch *fetch, size_t index)
{
    SQLSMALLINT declared = 0;
    SQLULEN size = 0;
    if (fetch->columns[index].type == SQL_C_DOUBLE)
        return sizeof(double);
    if (!SQL_SUCCEEDED(SQLDescribeCol(fetch->odbc->statement, (SQLUSMALLINT)(index + 1), NULL, 0,
                                      NULL, &declared, &size, NULL, NULL)) ||
        declared == SQL_LONGVARCHAR || declared == SQL_WLONGVARCHAR ||
        declared == SQL_LONGVARBINARY || size == 0 || size > LONGEST_BOUND_COLUMN)
        return 0;
    return SMALLEST_SLOT_BYTES + 4 * size; /* a character takes up to four bytes */
}

static size_t plan_block(struct fetch *fetch)
{
    size_t row_bytes = 1;
    for (size_t i = 0; i < fetch->reader->width; i++) {
        if (!(fetch->columns[i].slot_bytes = slot_bytes_for(fetch, i)))
            return 0;
        row_bytes += fetch->columns[i].slot_bytes;
    }
    return BLOCK_BYTES / row_bytes < BLOCK_ROWS ? BLOCK_BYTES / row_bytes : BLOCK_ROWS;
}

static bool set_attribute(const struct fetch *fetch, SQLINTEGER attribute, SQLPOINTER value)
{
    return SQL_SUCCEEDED(SQLSetStmtAttr(fetch->odbc->statement, attribute, value, 0));
}

static void unbind(struct fetch *fetch)
{
    (void)SQLFreeStmt(fetch->odbc->statement, SQL_UNBIND);
    (void)set_attribute(fetch, SQL_ATTR_ROW_ARRAY_SIZE, dd_odbc_number(1));
    (void)set_attribute(fetch, SQL_ATTR_ROWS_FETCHED_PTR, NULL);
    (void)set_attribute(fetch, SQL_ATTR_ROW_STATUS_PTR, NULL);
    fetch->block_rows = 0;
}

/* A driver that declines any of this is read a row at a time. */
static void bind_block(struct fetch *fetch)
{
    const size_t rows = fetch->block_rows = plan_block(fetch);
    if (!rows)
        return;
    bool bound = set_attribute(fetch, SQL_ATTR_ROW_ARRAY_SIZE, dd_odbc_number(rows)) &&
                 set_attribute(fetch, SQL_ATTR_ROWS_FETCHED_PTR, &fetch->fetched) &&
                 set_attribute(fetch, SQL_ATTR_ROW_STATUS_PTR, fetch->statuses);
    for (size_t i = 0; bound && i < fetch->reader->width; i++) {
        struct column *column = &fetch->columns[i];
        column->slots = dd_alloc(rows, column->slot_bytes);
        column->lengths = dd_alloc(rows, sizeof *column->lengths);
        bound =
            SQL_SUCCEEDED(SQLBindCol(fetch->odbc->statement, (SQLUSMALLINT)(i + 1), column->type,
                                     column->slots, (SQLLEN)column->slot_bytes, column->lengths));
    }
    if (!bound)
        unbind(fetch);
}

static int deliver(struct fetch *fetch, size_t row, struct dd_fault *fault)
{
    /* A block in which only some rows failed counts as a success. */
    if (fetch->block_rows && fetch->statuses[row] == SQL_ROW_ERROR)
        return dd_odbc_check(fetch->odbc, SQL_ERROR, fault);
    for (size_t i = 0; i < fetch->reader->width; i++)
        if (fetch->block_rows ? read_slot(fetch, i, row, fault) : get_data(fetch, i, fault))
            return -1;
    return fetch->reader->take(fetch->reader->context, fetch->values, fault);
}

static int fetch_all(struct fetch *fetch, struct dd_fault *fault)
{
    int64_t taken = 0;
    while (dd_odbc_begin_wait(fetch->odbc, fault) == 0) {
        const SQLRETURN outcome = SQLFetch(fetch->odbc->statement);
        if (dd_odbc_end_wait(fetch->odbc, outcome, fault))
            return -1;
        if (outcome == SQL_NO_DATA)
            return 0;
        const size_t rows = fetch->block_rows ? fetch->fetched : 1;
        for (size_t row = 0; row < rows; row++) {
            if (deliver(fetch, row, fault))
                return -1;
            if (++taken == fetch->reader->max_rows)
                return 0;
        }
    }
    return -1;
}

static void fetch_free(struct fetch *fetch)
{
    if (fetch->block_rows)
        unbind(fetch);
    for (size_t i = 0; i < fetch->reader->width; i++) {
        dd_buf_free(&fetch->columns[i].pieces);
        dd_buf_free(&fetch->columns[i].narrowed);
        free(fetch->columns[i].slots);
        free(fetch->columns[i].lengths);
    }
    free(fetch->columns);
    free(fetch->values);
}

int dd_odbc_fetch(struct dd_odbc *odbc, const struct dd_odbc_reader *reader, struct dd_fault *fault)
{
    SQLSMALLINT width = 0;
    if (dd_odbc_check(odbc, SQLNumResultCols(odbc->statement, &width), fault))
        return -1;
    if ((size_t)width != reader->width)
        return dd_fault_say(fault, "the result does not have the columns that were asked for");
    struct fetch fetch DD_CLEANUP(fetch_free) = {
        .odbc = odbc,
        .reader = reader,
        .columns = dd_alloc(reader->width, sizeof *fetch.columns),
        .values = dd_alloc(reader->width, sizeof *fetch.values),
    };
    for (size_t i = 0; i < reader->width; i++)
        fetch.columns[i].type = reader->types[i];
    if (reader->in_blocks)
        bind_block(&fetch);
    return fetch_all(&fetch, fault);
}

SQLSMALLINT dd_odbc_text_type(const struct dd_odbc *odbc)
{
    return odbc->narrow_text ? SQL_C_CHAR : SQL_C_WCHAR;
}

struct text_rows {
    const struct dd_odbc *odbc;
    const char **cells;
    size_t width;
    dd_row_sink *sink;
    void *context;
};

static int take_text(void *context, const struct dd_odbc_value *values, struct dd_fault *fault)
{
    static const struct dd_diagnosis garbled = {
        .sqlstate = DD_ODBC_GARBLED,
        .message = "the ODBC driver's text holds a zero character, as UTF-32 would",
    };
    const struct text_rows *rows = context;
    for (size_t i = 0; i < rows->width; i++) {
        if (values[i].data && strlen(values[i].data) != values[i].length)
            return rows->odbc->explain(rows->odbc, &garbled, fault);
        rows->cells[i] = values[i].data;
    }
    rows->sink(rows->context, rows->cells, rows->width);
    return 0;
}

int dd_odbc_fetch_text(struct dd_odbc *odbc, bool wide, dd_row_sink *sink, void *context,
                       struct dd_fault *fault)
{
    SQLSMALLINT columns = 0;
    if (dd_odbc_check(odbc, SQLNumResultCols(odbc->statement, &columns), fault))
        return -1;
    const size_t width = (size_t)columns;
    dd_auto_free SQLSMALLINT *types = dd_alloc(width, sizeof *types);
    dd_auto_free const char **cells = dd_alloc(width, sizeof *cells);
    for (size_t i = 0; i < width; i++)
        types[i] = (SQLSMALLINT)(wide ? dd_odbc_text_type(odbc) : SQL_C_CHAR);
    struct text_rows rows = {
        .odbc = odbc, .cells = cells, .width = width, .sink = sink, .context = context};
    const struct dd_odbc_reader reader = {
        .types = types, .width = width, .take = take_text, .context = &rows};
    return dd_odbc_fetch(odbc, &reader, fault);
}
