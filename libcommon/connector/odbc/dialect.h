/* What ODBC's types are to us, and the little SQL that every engine accepts. */
#ifndef DD_ODBC_DIALECT_H
#define DD_ODBC_DIALECT_H

#include "libcommon/connector/ddconnector.h"

/* The cells of the row that describes a column, which catalog.c makes. */
enum dd_odbc_column_cell {
    DD_ODBC_NAME,
    DD_ODBC_TYPE, /* ODBC's number for it */
    DD_ODBC_TYPE_NAME,
    DD_ODBC_SIZE,
    DD_ODBC_DIGITS,
    DD_ODBC_QUIRKS, /* their number, which becomes dd_column.variant */
    DD_ODBC_COLUMN_CELLS
};

/* By enum dd_folding. */
extern const struct dd_dialect dd_odbc_dialects[3];

/* Fills in a zeroed structure, which borrows from `cells`; -1 rejects. */
int dd_odbc_read_column(const char *const *cells, size_t count, struct dd_column *column);

#endif
