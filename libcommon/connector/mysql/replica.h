/* Answers DD_ASK_REPLICATION for MySQL and MariaDB. */
#ifndef DD_MYSQL_REPLICA_H
#define DD_MYSQL_REPLICA_H

#include "libcommon/connector/mysql/link.h"

int my_ask_replication(const struct my_link *link, const struct dd_question *question,
                       struct dd_error *err);

#endif
