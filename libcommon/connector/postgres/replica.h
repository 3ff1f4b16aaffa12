/* Answers DD_ASK_REPLICATION for PostgreSQL. */
#ifndef DD_POSTGRES_REPLICA_H
#define DD_POSTGRES_REPLICA_H

#include "libcommon/connector/postgres/link.h"

int pg_ask_replication(struct pg_link *link, const struct dd_question *question,
                       struct dd_fault *fault);

#endif
