#include "libcommon/connector/postgres/copy.h"

#include "libcommon/connector/builtin.h"
#include "libcommon/connector/postgres/binary.h"

/* Reads to the end even after a message that makes no sense, so that the link stays usable. */
static bool decode_messages(const struct pg_link *link, struct pg_decoder *decoder)
{
    bool sound = true;
    char *message = NULL;
    for (int length = 0; (length = PQgetCopyData(link->connection, &message, 0)) > 0;) {
        sound = sound && pg_decode(decoder, message, (size_t)length);
        PQfreemem(message);
    }
    return sound && decoder->ended;
}

static int receive(const struct pg_link *link, struct pg_decoder *decoder, struct dd_fault *fault)
{
    bool whole = false;
    int failed = 0;
    for (PGresult *result = NULL; (result = PQgetResult(link->connection)); PQclear(result)) {
        if (PQresultStatus(result) == PGRES_COPY_OUT)
            whole = decode_messages(link, decoder);
        else if (PQresultStatus(result) != PGRES_COMMAND_OK && !failed)
            failed = pg_explain(link, result, fault);
        if (PQstatus(link->connection) != CONNECTION_OK) {
            PQclear(result);
            return failed ? failed : pg_explain(link, NULL, fault);
        }
    }
    return failed || whole ? failed : dd_fault_say(fault, "the server's binary rows make no sense");
}

/*
 * Parsing the query alone first gives its columns' types, which COPY does not send. It also proves
 * that the text is one whole statement, which therefore cannot reach out of the parentheses.
 */
int pg_copy(struct pg_link *link, const struct dd_statement *statement, struct dd_fault *fault)
{
    dd_auto_result *columns = pg_describe(link, statement->sql, fault);
    if (!columns)
        return -1;
    if ((size_t)PQnfields(columns) != statement->width)
        return dd_fault_say(fault, "the query has another number of columns than was asked for");
    dd_auto_free Oid *types = dd_alloc(statement->width, sizeof *types);
    for (size_t i = 0; i < statement->width; i++) {
        types[i] = PQftype(columns, (int)i);
        if (!pg_can_decode(types[i]))
            return dd_fault_say(fault, "a column is not of the type that the catalog gave");
    }
    dd_auto_free char *sql = dd_format("COPY (%s\n) TO STDOUT (FORMAT binary)", statement->sql);
    if (!PQsendQueryParams(link->connection, sql, 0, NULL, NULL, NULL, NULL, 0))
        return pg_explain(link, NULL, fault);
    struct pg_decoder decoder DD_CLEANUP(pg_decoder_free) = pg_decoder_new(statement, types);
    return receive(link, &decoder, fault);
}
