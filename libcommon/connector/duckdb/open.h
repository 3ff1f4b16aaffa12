/* From settings to an open DuckDB file. */
#ifndef DD_DUCKDB_OPEN_H
#define DD_DUCKDB_OPEN_H

#include "library.h"

/* Read-only, with no access to other files or the network. Waits a little for a writer to leave. */
struct duck_database *duck_open(const struct dd_setting *settings, struct dd_fault *fault);

#endif
