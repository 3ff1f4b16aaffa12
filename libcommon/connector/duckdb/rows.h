/* Reading a DuckDB result, a chunk at a time. */
#ifndef DD_DUCKDB_ROWS_H
#define DD_DUCKDB_ROWS_H

#include "library.h"

/* Runs one statement. The bytes of the cells stay in DuckDB's own vectors. */
int duck_read_rows(struct duck_connection *connection, const char *sql, dd_cell_sink *sink,
                   void *context, struct dd_fault *fault);

#endif
