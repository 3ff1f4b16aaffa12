/* Ending another thread's query, no less privately than it was sent. */
#ifndef DD_PQ_CANCEL_H
#define DD_PQ_CANCEL_H

#include <jansson.h>
#include <libpq-fe.h>

struct dd_pq_cancel;

/* `settings` are those that the connection was made with. */
struct dd_pq_cancel *dd_pq_cancel_new(PGconn *connection, const json_t *settings);
/* The connection may be of no use afterwards. If this fails, the query's timeout ends it. */
void dd_pq_cancel(const struct dd_pq_cancel *cancel);
void dd_pq_cancel_free(struct dd_pq_cancel *cancel);

#endif
