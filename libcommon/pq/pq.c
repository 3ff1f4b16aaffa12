#include "libcommon/pq/pq.h"

#include <string.h>

#include "libcommon/core/text.h"

/* The classes about connections, transactions, rights, syntax, resources and operators. */
static bool never_quotes_data(const char *sqlstate)
{
    static const char *const classes[] = {"08", "0A", "25", "28", "3D", "3F",
                                          "40", "42", "53", "54", "55", "57"};
    for (size_t i = 0; i < DD_COUNT(classes); i++)
        if (strncmp(sqlstate, classes[i], 2) == 0)
            return true;
    return false;
}

int dd_pq_fail(const PGconn *connection, const PGresult *result, struct dd_error *err)
{
    const char *sqlstate = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    const char *primary = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    dd_auto_buf words = {0};
    dd_text_one_line(&words, primary ? primary : PQerrorMessage(connection));
    if (!sqlstate)
        return dd_fail(err, "%s", words.length ? words.data : "the connection was lost");
    if (never_quotes_data(sqlstate))
        return dd_fail(err, "%s (SQLSTATE %s)", dd_buf_text(&words), sqlstate);
    return dd_fail(err,
                   "SQLSTATE %s; the message may quote data, so it is left in the server's log",
                   sqlstate);
}
