/*
 * Engines spell few constants alike, so the rest are sent as parameters. In the SQL that ddtools
 * words they stand in escapes of our own, which are replaced here just before it is sent:
 *
 *   {text 'é'}  {bytes '00ff'}  {stamp '2026-07-29 10:00:00.25'}  {utc '2026-07-29 10:00:00'}
 *
 * The last is an instant, for a column that has an offset.
 */
#ifndef DD_ODBC_STATEMENT_H
#define DD_ODBC_STATEMENT_H

#include "libcommon/connector/odbc/odbc.h"

struct dd_odbc_parameter;

/* Start it as {0}, and keep it until the rows have been read. */
struct dd_odbc_statement {
    struct dd_odbc *odbc;
    struct dd_buf sql;
    struct dd_odbc_parameter *parameters;
    size_t count;
};

/* Starts `sql`, as dd_odbc_execute() does. Anything but one SELECT is refused. */
int dd_odbc_statement_run(struct dd_odbc_statement *statement, struct dd_odbc *odbc,
                          const char *sql, struct dd_fault *fault);
void dd_odbc_statement_free(struct dd_odbc_statement *statement);

/* The caller frees it. */
char *dd_odbc_quote_text(const char *text);

#endif
