/* One connection to PostgreSQL, and the read-only transactions in which everything runs. */
#ifndef DD_POSTGRES_LINK_H
#define DD_POSTGRES_LINK_H

#include "libcommon/connector/builtin.h"
#include "libcommon/pq/cancel.h"
#include "libcommon/pq/pq.h"

struct pg_link {
    PGconn *connection;
    struct dd_pq_cancel *cancel;
    char *settings;          /* the calls of set_config() that depend on the server */
    bool shadowed;           /* its search_path had to be changed */
    bool pooled;             /* a pooler stands between it and the server */
    bool distributed;        /* Citus may pass its statements on to other servers */
    bool holding;            /* a snapshot is kept between statements */
    char *instance, *origin; /* as in struct dd_identity */
};

static inline void pg_result_free(PGresult **result)
{
    PQclear(*result);
}

#define dd_auto_result PGresult DD_CLEANUP(pg_result_free)

/* Each function that returns an int gives 0, or -1 with `fault` filled in. */
struct pg_link *pg_link_open(const struct dd_setting *settings, struct dd_fault *fault);
void pg_link_close(struct pg_link *link);

/* Reads each result of a step, which has some of its rows or none. By failing, it fails the step.
 */
typedef int pg_result_reader(void *context, const PGresult *result, struct dd_fault *fault);

/* One statement. Its result is dropped unless it has a reader. */
struct pg_step {
    const char *sql;
    const char *const *parameters;
    int parameter_count;
    bool binary;   /* its values are wanted in the binary format */
    bool describe; /* it is only parsed, and its result has columns but no rows */
    pg_result_reader *read;
    void *context;
};

/* Runs the steps in a transaction of their own, and in one round trip. */
int pg_run(struct pg_link *link, long timeout_seconds, const struct pg_step *steps, size_t count,
           struct dd_fault *fault);
/* The same, but after a success the transaction stays open, until pg_ending() is sent. */
int pg_begin(struct pg_link *link, long timeout_seconds, const struct pg_step *steps, size_t count,
             struct dd_fault *fault);
const char *pg_ending(const struct pg_link *link);
/* Ends the transaction after a failure, and returns -1. */
int pg_abort(struct pg_link *link, struct dd_fault *fault);

/* A pg_result_reader, whose context is a struct pg_texts. */
struct pg_texts {
    dd_row_sink *sink;
    void *context;
};
pg_result_reader pg_read_texts;

/* Explains a failed result, or the connection's own failure when that is NULL. */
int pg_explain(const struct pg_link *link, const PGresult *result, struct dd_fault *fault);

/* `escape` is PQescapeLiteral or PQescapeIdentifier. The caller frees the text; NULL if invalid. */
char *pg_quote(const struct pg_link *link, const char *text,
               char *(*escape)(PGconn *, const char *, size_t));

/* The questions about snapshots. */
int pg_hold(struct pg_link *link, const struct dd_question *question, struct dd_fault *fault);
int pg_release(struct pg_link *link, struct dd_fault *fault);

#endif
