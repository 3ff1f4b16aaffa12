/* The method that hashes in SQL, so that no row of a table that agrees leaves its server. */
#ifndef DDPROBE_SERVER_H
#define DDPROBE_SERVER_H

#include "ddprobe/scan/method.h"

void server_totals(const struct reader *reader, struct connection *connection,
                   const struct totals_request *request);
char *server_totals_sql(const struct reader *reader, const struct connection *connection,
                        const struct totals_request *request);
void server_rows(const struct reader *reader, struct connection *connection,
                 const struct rows_request *request);

/*
 * Whether that link can hash every compared field of its side, as far as the rules, its dialect and
 * its known-answer test go. Returns 0 if so; else 1, with the first obstacle added to `why`; or -1.
 */
int server_objection(const struct scope *scope, struct dd_session *session, enum dd_side side,
                     struct dd_buf *why, struct dd_error *err);
/* The same of one pair, for pairing_make(). */
pair_vet server_vet;

/* The SQL for a hash of the key, by which rows fall into classes. The caller frees it. */
char *server_key_hash(const struct reader *reader, enum dd_side side);

#endif
