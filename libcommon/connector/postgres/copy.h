/* A statement's rows as typed cells, which the server sends in its binary format. */
#ifndef DD_POSTGRES_COPY_H
#define DD_POSTGRES_COPY_H

#include "libcommon/connector/postgres/link.h"

/* In one round trip. */
int pg_select(struct pg_link *link, const struct dd_statement *statement, struct dd_fault *fault);
/* In two, but with COPY, whose rows cost the server and libpq the least. */
int pg_copy(struct pg_link *link, const struct dd_statement *statement, struct dd_fault *fault);

#endif
