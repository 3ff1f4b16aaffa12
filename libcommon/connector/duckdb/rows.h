/* Reading a DuckDB result, a chunk at a time. */
#ifndef DD_DUCKDB_ROWS_H
#define DD_DUCKDB_ROWS_H

#include "library.h"

/* Runs one SELECT or DESCRIBE, and hands each row to the sink as text. */
int duck_stream(struct duck_connection *connection, const char *sql, dd_row_sink *sink,
                void *context, struct dd_fault *fault);

#endif
