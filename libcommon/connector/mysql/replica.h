/* Answers DD_ASK_REPLICA, DD_ASK_POSITION and DD_ASK_REPLAYED for MySQL and MariaDB. */
#ifndef DD_MYSQL_REPLICA_H
#define DD_MYSQL_REPLICA_H

#include "libcommon/connector/mysql/link.h"

int my_ask_replica(const struct my_link *link, dd_row_sink *sink, void *context,
                   struct dd_error *err);
int my_ask_position(const struct my_link *link, dd_row_sink *sink, void *context,
                    struct dd_error *err);
int my_ask_replayed(const struct my_link *link, const char *position, dd_row_sink *sink,
                    void *context, struct dd_error *err);

#endif
