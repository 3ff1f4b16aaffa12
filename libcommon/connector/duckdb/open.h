/* From settings to an open DuckDB database. */
#ifndef DD_DUCKDB_OPEN_H
#define DD_DUCKDB_OPEN_H

#include <limits.h>

#include "library.h"

/* Its value, or NULL. */
const char *duck_setting(const struct dd_setting *settings, const char *key);
bool duck_wants_parquet(const struct dd_setting *settings);

/*
 * A file is opened read-only, with no access to other files or the network, after waiting a little
 * for a writer to leave. For Parquet the database is an empty one in memory, which
 * duck_attach_parquet() must then confine. Either way, `path` receives what the settings name.
 */
struct duck_database *duck_open(const struct dd_setting *settings, char path[PATH_MAX],
                                struct dd_fault *fault);

#endif
