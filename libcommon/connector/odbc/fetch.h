/* Reading the rows of the statement that has just been executed. */
#ifndef DD_ODBC_FETCH_H
#define DD_ODBC_FETCH_H

#include "libcommon/connector/builtin.h"
#include "libcommon/connector/odbc/odbc.h"

/* Valid until the next row. Text is UTF-8, with a terminator; `data` is NULL for SQL's NULL. */
struct dd_odbc_value {
    const char *data;
    size_t length;
};

struct dd_odbc_reader {
    /* For each column: SQL_C_CHAR, SQL_C_WCHAR, SQL_C_BINARY or SQL_C_DOUBLE. */
    const SQLSMALLINT *types;
    size_t width;
    bool in_blocks;   /* fetch many rows a call, where their sizes and the driver allow it */
    int64_t max_rows; /* 0 for all */
    /* By failing, it ends the fetch. */
    int (*take)(void *context, const struct dd_odbc_value *values, struct dd_fault *fault);
    void *context;
};

int dd_odbc_fetch(struct dd_odbc *odbc, const struct dd_odbc_reader *reader,
                  struct dd_fault *fault);

/* Reads every cell as text. `wide` is for cells that may not be ASCII. */
int dd_odbc_fetch_text(struct dd_odbc *odbc, bool wide, dd_row_sink *sink, void *context,
                       struct dd_fault *fault);

/* The C type in which text of any kind arrives whole. */
SQLSMALLINT dd_odbc_text_type(const struct dd_odbc *odbc);

#endif
