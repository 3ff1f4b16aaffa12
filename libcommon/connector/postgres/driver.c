/* The PostgreSQL connector's table of functions. */
#include "libcommon/connector/builtin.h"
#include "libcommon/connector/postgres/catalog.h"
#include "libcommon/connector/postgres/copy.h"
#include "libcommon/connector/postgres/dialect.h"
#include "libcommon/connector/postgres/types.h"
#include "libcommon/core/text.h"

static const struct dd_dialect *dialect_of(const struct pg_link *link)
{
    const char *encoding = PQparameterStatus(link->connection, "server_encoding");
    if (dd_text_is(encoding, "UTF8"))
        return &dd_postgres_dialect;
    if (dd_text_is(encoding, "SQL_ASCII"))
        return &dd_postgres_bytes_dialect;
    return &dd_postgres_recoding_dialect;
}

static void *link_connect(const struct dd_setting *settings, struct dd_engine *engine,
                          struct dd_fault *fault)
{
    static const char *const shadowed[] = {
        "A schema in the search_path redefines built-in operators, types or aggregates, so "
        "pg_catalog was put first, for filters and expressions too.",
        NULL,
    };
    struct pg_link *link = pg_link_open(settings, fault);
    if (!link)
        return NULL;
    engine->dialect = dialect_of(link);
    engine->notes = link->shadowed ? shadowed : NULL;
    return link;
}

static int link_run(void *link, const struct dd_statement *statement, struct dd_fault *fault)
{
    int status = pg_begin(link, statement->timeout_seconds, fault);
    if (status == 0 && statement->types)
        status = pg_copy(link, statement, fault);
    else if (status == 0)
        status = pg_rows(link, statement->sql, NULL, 0, dd_send_texts, (void *)statement, fault);
    return pg_end(link, status, fault);
}

static int link_ask(void *link, const struct dd_question *question, dd_row_sink *sink,
                    void *context, struct dd_fault *fault)
{
    if (question->topic == DD_ASK_HOLD)
        return pg_hold(link, question, sink, context, fault);
    if (question->topic == DD_ASK_RELEASE)
        return pg_release(link, fault);
    return pg_ask_catalog(link, question, sink, context, fault);
}

static void link_cancel(void *handle)
{
    const struct pg_link *link = handle;
    dd_pq_cancel(link->cancel);
}

static void link_close(void *link)
{
    pg_link_close(link);
}

static char *quote_name(void *link, const char *name)
{
    return pg_quote(link, name, PQescapeIdentifier);
}

static char *quote_text(void *link, const char *text)
{
    return pg_quote(link, text, PQescapeLiteral);
}

const struct dd_connector dd_postgres_connector = {
    .abi = DD_CONNECTOR_ABI,
    .connect = link_connect,
    .run = link_run,
    .ask = link_ask,
    .cancel = link_cancel,
    .close = link_close,
    .quote_name = quote_name,
    .quote_text = quote_text,
};
