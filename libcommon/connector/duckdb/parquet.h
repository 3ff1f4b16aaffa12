/* Parquet files as a table. */
#ifndef DD_DUCKDB_PARQUET_H
#define DD_DUCKDB_PARQUET_H

#include "library.h"

/*
 * Makes the view "data" of a file, of the files that match a glob, or of all those under a folder.
 * From then on the connection can read those files and no others.
 */
int duck_attach_parquet(struct duck_connection *connection, const char *path,
                        struct dd_fault *fault);

#endif
