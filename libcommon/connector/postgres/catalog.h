/* Answers questions from PostgreSQL's catalog, with the queries in the .sql files beside this. */
#ifndef DD_POSTGRES_CATALOG_H
#define DD_POSTGRES_CATALOG_H

#include "libcommon/connector/postgres/link.h"

int pg_ask_catalog(struct pg_link *link, const struct dd_question *question, dd_row_sink *sink,
                   void *context, struct dd_fault *fault);

#endif
