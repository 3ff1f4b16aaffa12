/* Answers questions from DuckDB's catalog. */
#ifndef DD_DUCKDB_CATALOG_H
#define DD_DUCKDB_CATALOG_H

#include "query.h"

/* `path` is the resolved name of the database, or of the Parquet files. */
int duck_ask(const struct duck_session *session, const char *path, bool is_parquet,
             const struct dd_question *question, struct dd_fault *fault);

#endif
