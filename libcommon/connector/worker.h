/*
 * The thread behind one link. Drivers block; a worker turns that into send, poll and cancel, and
 * can be abandoned in the middle of a call that never returns.
 */
#ifndef DD_WORKER_H
#define DD_WORKER_H

#include <jansson.h>

#include "libcommon/connector/ddconnector.h"
#include "libcommon/core/error.h"

struct dd_worker;

/* Runs on the worker's thread. After it fails, the remaining rows are dropped. */
typedef int dd_row_handler(void *context, const char *const *cells, struct dd_error *err);

/* The same for a stream. Each cell is NULL, of the type wanted, or as dd_cell_convert() says. */
typedef int dd_cell_handler(void *context, const struct dd_cell *cells, struct dd_error *err);

/* Give one of `handle` and `handle_cells`. Only `context` need outlive the sending. */
struct dd_query {
    const char *sql;
    size_t width; /* the cells that each row must have; 0 if none is looked at */
    dd_row_handler *handle;

    void *context;

    /* A stream: `sql` selects DD_SQL_CELL of each column, whose dd_cell_type_of() is in `types`. */
    dd_cell_handler *handle_cells;
    const enum dd_type *types;
    int64_t max_rows; /* a LIMIT in whatever form the engine takes; 0 for none */

    bool bulk, joins; /* see struct dd_statement */

    bool repeatable; /* its handler may hear a row twice, so it can be sent again at any point */

    const struct dd_question *question; /* in place of all the above */
};

enum dd_outcome {
    DD_BUSY,
    DD_DONE,
    DD_FAILED,
    DD_FAILED_ABSENT,     /* no such table */
    DD_FAILED_UNANSWERED, /* the connector does not answer such a question */
    DD_FAILED_BUSY,       /* these two as in struct dd_fault */
    DD_FAILED_TIMEOUT,
    DD_FAILED_LINK,    /* nothing more can be sent */
    DD_FAILED_REFUSED, /* likewise, since a handler failed and the rest of the answer is unread */
};

/* Starts connecting; the outcome is polled like a query's. */
struct dd_worker *dd_worker_start(const struct dd_connector *connector, json_t *settings,
                                  struct dd_error *err);
void dd_worker_send(struct dd_worker *worker, const struct dd_query *query, long timeout_seconds);
/* Readable when dd_worker_poll() may have news. */
int dd_worker_fd(const struct dd_worker *worker);
enum dd_outcome dd_worker_poll(struct dd_worker *worker, struct dd_error *err);
/* Whether the last query's handler or sink has been called. */
bool dd_worker_has_answered(struct dd_worker *worker);
const struct dd_engine *dd_worker_engine(const struct dd_worker *worker);
/* For quoting, while the worker is connected and idle. */
void *dd_worker_link(const struct dd_worker *worker);

/* Drops further rows, and asks the server to stop the query, if any. Does not wait. */
void dd_worker_cancel(struct dd_worker *worker);
/* Cancels, waits a few seconds for the link to close, and lets go of the worker either way. */
void dd_worker_retire(struct dd_worker *worker);

#endif
