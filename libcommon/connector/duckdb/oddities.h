/* What the footers of Parquet files know of their columns, and DuckDB's types do not say. */
#ifndef DD_DUCKDB_ODDITIES_H
#define DD_DUCKDB_ODDITIES_H

#include "library.h"

struct oddity;

/* Start it as {0}. */
struct oddities {
    struct oddity *each;
    size_t count;
};

/* Of the files that duck_attach_parquet() has made a view of. Free them even after a failure. */
int oddities_read(struct oddities *oddities, struct duck_connection *connection,
                  struct dd_fault *fault);
void oddities_apply(const struct oddities *oddities, struct dd_column *column);
void oddities_free(struct oddities *oddities);

#endif
