/* One connection to PostgreSQL, and the read-only transactions in which everything runs. */
#ifndef DD_POSTGRES_LINK_H
#define DD_POSTGRES_LINK_H

#include "libcommon/connector/ddconnector.h"
#include "libcommon/pq/cancel.h"
#include "libcommon/pq/pq.h"

struct pg_link {
    PGconn *connection;
    struct dd_pq_cancel *cancel;
    char *settings; /* the SET LOCALs that depend on the server */
    bool shadowed;  /* its search_path had to be changed */
    bool holding;   /* a snapshot is kept between statements */
};

static inline void pg_result_free(PGresult **result)
{
    PQclear(*result);
}

#define dd_auto_result PGresult DD_CLEANUP(pg_result_free)

/* Each function that returns an int gives 0, or -1 with `fault` filled in. */
struct pg_link *pg_link_open(const struct dd_setting *settings, struct dd_fault *fault);
void pg_link_close(struct pg_link *link);

/* Every pg_begin() needs a pg_end(), even if it failed. `status` is that of the work between. */
int pg_begin(struct pg_link *link, long timeout_seconds, struct dd_fault *fault);
int pg_end(struct pg_link *link, int status, struct dd_fault *fault);
/* Begins, and runs `sql` in the same round trip. The caller clears the result; NULL if it failed.
 */
PGresult *pg_begin_with(struct pg_link *link, long timeout_seconds, const char *sql,
                        struct dd_fault *fault);

/* Runs one statement with its parameters, and streams its rows as text. */
int pg_rows(struct pg_link *link, const char *sql, const char *const *parameters, int count,
            dd_row_sink *sink, void *context, struct dd_fault *fault);
/* The columns of one statement, which is parsed but not run. The caller clears it; or NULL. */
PGresult *pg_describe(struct pg_link *link, const char *sql, struct dd_fault *fault);
/* Explains a failed result, or the connection's own failure when that is NULL. */
int pg_explain(const struct pg_link *link, const PGresult *result, struct dd_fault *fault);

/* `escape` is PQescapeLiteral or PQescapeIdentifier. The caller frees the text; NULL if invalid. */
char *pg_quote(const struct pg_link *link, const char *text,
               char *(*escape)(PGconn *, const char *, size_t));

/* The questions about snapshots. */
int pg_hold(struct pg_link *link, const struct dd_question *question, dd_row_sink *sink,
            void *context, struct dd_fault *fault);
int pg_release(struct pg_link *link, struct dd_fault *fault);

#endif
