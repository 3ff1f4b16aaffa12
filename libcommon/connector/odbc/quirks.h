/*
 * What is known to go wrong with particular engines' drivers, where unequal values would otherwise
 * arrive as equal. How each driver is made to use TLS is in login.c.
 */
#ifndef DD_ODBC_QUIRKS_H
#define DD_ODBC_QUIRKS_H

#include <stdbool.h>

struct dd_odbc_quirks {
    const char *engine;   /* its SQL_DBMS_NAME, and a part of its drivers' names */
    const char *library;  /* a part of its driver's file name */
    const char *defaults; /* attributes for a connection through such a driver */

    /* Runs before each query, in its transaction: it chooses UTC, and makes hidden rows an error.
     */
    const char *setup;
    const char *replica_signs; /* a query that has a row if the server may be a replica */
    const char *instant_type;  /* the name of a type that is shown in the session's zone */

    /* What to select in place of a bare column, or NULL. */
    const char *moment_cell, *float_cell, *text_cell, *other_cell;

    bool narrow_text;     /* text must be read as UTF-8, although the driver has UTF-16 */
    bool ascii_constants; /* other constants might not fit a column's charset */
    bool untyped;         /* any column can hold any value, of any length; a time is only text */
    bool safe_messages;   /* its errors have no SQLSTATE, and quote data only in single quotes */
};

/* None returns NULL: an unknown engine has no quirks. */
const struct dd_odbc_quirks *dd_odbc_quirks_of(const char *engine_or_driver);
const struct dd_odbc_quirks *dd_odbc_quirks_of_library(const char *path);
const struct dd_odbc_quirks *dd_odbc_quirks_at(int number);
int dd_odbc_quirks_number(const struct dd_odbc_quirks *quirks);

#endif
