/*
 * The method that hashes in C. The server only sends plain columns, so this works on any engine and
 * for any rule, and costs the server little; but every row crosses the network.
 */
#ifndef DDPROBE_CLIENT_H
#define DDPROBE_CLIENT_H

#include "ddprobe/scan/method.h"

void client_totals(const struct reader *reader, struct connection *connection,
                   const struct totals_request *request);
char *client_totals_sql(const struct reader *reader, const struct connection *connection,
                        const struct totals_request *request);
void client_rows(const struct reader *reader, struct connection *connection,
                 const struct rows_request *request);

#endif
