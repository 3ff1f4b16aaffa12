/* Answers questions from PostgreSQL's catalog, with the queries in the .sql files beside this. */
#ifndef DD_POSTGRES_CATALOG_H
#define DD_POSTGRES_CATALOG_H

#include "libcommon/connector/postgres/link.h"

int pg_ask_catalog(struct pg_link *link, const struct dd_question *question,
                   struct dd_fault *fault);

/* A fixed query, and the reader of its rows. */
struct pg_query {
    const char *sql;
    dd_row_reader *read;
    bool has_parameter;
    const char *parameter; /* its $1, which may be NULL */
};

/* Runs the queries with each table's OID as `subject`; with no table, once, with NULL. */
int pg_ask_tables(struct pg_link *link, const struct dd_question *question,
                  const struct pg_query *queries, size_t count, struct dd_fault *fault);
/* The same with the name of the question's schema. */
int pg_ask_schema(struct pg_link *link, const struct dd_question *question,
                  const struct pg_query *queries, size_t count, struct dd_fault *fault);

#endif
