/* Running a query in DuckDB, with its cache kept small. */
#ifndef DD_DUCKDB_QUERY_H
#define DD_DUCKDB_QUERY_H

#include "library.h"

struct duck_session {
    struct duck_connection *connection;
    bool may_set_limit; /* the user has chosen no memory_limit */
};

/* Runs one SELECT or DESCRIBE. */
int duck_query(const struct duck_session *session, const struct dd_statement *statement,
               struct dd_fault *fault);

#endif
