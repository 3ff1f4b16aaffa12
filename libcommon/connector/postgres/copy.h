/* Streams a query's rows with binary COPY, which costs the server and libpq the least. */
#ifndef DD_POSTGRES_COPY_H
#define DD_POSTGRES_COPY_H

#include "libcommon/connector/postgres/link.h"

/* Within a transaction. */
int pg_copy(struct pg_link *link, const struct dd_statement *statement, struct dd_fault *fault);

#endif
