/* Reading a DuckDB result, a chunk at a time. */
#ifndef DD_DUCKDB_ROWS_H
#define DD_DUCKDB_ROWS_H

#include "library.h"

/* Runs one statement. The bytes of the cells stay in DuckDB's own vectors. */
int duck_read_rows(struct duck_connection *connection, const char *sql, dd_cell_sink *sink,
                   void *context, struct dd_fault *fault);

/* Gets one row as texts, each NULL for NULL. It returns 0 to go on, or fills in the fault. */
typedef int duck_row_reader(void *context, const char *const *cells, struct dd_fault *fault);

/* Runs a query of our own, of `width` columns, and reads it until the reader fails. */
int duck_read_texts(struct duck_connection *connection, const char *sql, size_t width,
                    duck_row_reader *read, void *context, struct dd_fault *fault);

#endif
