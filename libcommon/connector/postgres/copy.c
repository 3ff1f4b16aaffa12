#include "libcommon/connector/postgres/copy.h"

#include "libcommon/connector/builtin.h"
#include "libcommon/connector/postgres/binary.h"

static const char garbled[] = "the server's binary rows make no sense";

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
    return failed || whole ? failed : dd_fault_say(fault, garbled);
}

static int read_types(void *context, const PGresult *result, struct dd_fault *fault)
{
    struct pg_decoder *decoder = context;
    if ((size_t)PQnfields(result) != decoder->statement->width)
        return dd_fault_say(fault, "the query has another number of columns than was asked for");
    for (int i = 0; i < PQnfields(result); i++)
        if (!pg_can_decode(decoder->types[i] = PQftype(result, i)))
            return dd_fault_say(fault, "a column is not of the type that the catalog gave");
    return 0;
}

static int read_rows(void *context, const PGresult *result, struct dd_fault *fault)
{
    struct pg_decoder *decoder = context;
    const struct dd_statement *statement = decoder->statement;
    if (read_types(decoder, result, fault))
        return -1;
    for (int row = 0; row < PQntuples(result); row++) {
        for (int i = 0; i < PQnfields(result); i++) {
            if (PQgetisnull(result, row, i))
                decoder->cells[i] = (struct dd_cell){.type = DD_TYPE_NULL};
            else if (!pg_decode_field(decoder, (size_t)i, PQgetvalue(result, row, i),
                                      (size_t)PQgetlength(result, row, i)))
                return dd_fault_say(fault, garbled);
        }
        statement->sink(statement->context, decoder->cells, statement->width);
    }
    return 0;
}

int pg_select(struct pg_link *link, const struct dd_statement *statement, struct dd_fault *fault)
{
    dd_auto_free Oid *types = dd_alloc(statement->width, sizeof *types);
    struct pg_decoder decoder DD_CLEANUP(pg_decoder_free) = pg_decoder_new(statement, types);
    const struct pg_step step = {
        .sql = statement->sql, .binary = true, .read = read_rows, .context = &decoder};
    return pg_run(link, statement->timeout_seconds, &step, 1, fault);
}

/*
 * Parsing the query alone first gives its columns' types, which COPY does not send. It also proves
 * that the text is one whole statement, which therefore cannot reach out of the parentheses.
 */
int pg_copy(struct pg_link *link, const struct dd_statement *statement, struct dd_fault *fault)
{
    dd_auto_free Oid *types = dd_alloc(statement->width, sizeof *types);
    struct pg_decoder decoder DD_CLEANUP(pg_decoder_free) = pg_decoder_new(statement, types);
    const struct pg_step step = {
        .sql = statement->sql, .describe = true, .read = read_types, .context = &decoder};
    if (pg_begin(link, statement->timeout_seconds, &step, 1, fault))
        return -1;
    dd_auto_free char *sql =
        dd_format("COPY (%s\n) TO STDOUT (FORMAT binary); %s", statement->sql, pg_ending(link));
    const int status = PQsendQuery(link->connection, sql) ? receive(link, &decoder, fault)
                                                          : pg_explain(link, NULL, fault);
    return status ? pg_abort(link, fault) : 0;
}
