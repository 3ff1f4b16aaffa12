/* Running a query in DuckDB, with its cache kept small. */
#ifndef DD_DUCKDB_QUERY_H
#define DD_DUCKDB_QUERY_H

#include "library.h"

struct duck_session {
    struct duck_connection *connection;
    bool may_set_limit; /* the user has chosen no memory_limit */
};

/* Each runs one SELECT or DESCRIBE. */
int duck_query_text(const struct duck_session *session, const char *sql, dd_row_sink *sink,
                    void *context, struct dd_fault *fault);
int duck_query_cells(const struct duck_session *session, const char *sql, dd_cell_sink *sink,
                     void *context, struct dd_fault *fault);

#endif
