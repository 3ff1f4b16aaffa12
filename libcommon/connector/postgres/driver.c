/* The PostgreSQL connector's tables of functions. */
#include "libcommon/connector/builtin.h"
#include "libcommon/connector/postgres/catalog.h"
#include "libcommon/connector/postgres/copy.h"
#include "libcommon/connector/postgres/dialect.h"
#include "libcommon/connector/postgres/types.h"
#include "libcommon/core/text.h"

static void *link_connect(const struct dd_setting *settings, struct dd_fault *fault)
{
    return pg_link_open(settings, fault);
}

static const struct dd_dialect *link_dialect(void *handle)
{
    const struct pg_link *link = handle;
    const char *encoding = PQparameterStatus(link->connection, "server_encoding");
    if (dd_text_is(encoding, "UTF8"))
        return &dd_postgres_dialect;
    return dd_text_is(encoding, "SQL_ASCII") ? &dd_postgres_bytes_dialect
                                             : &dd_postgres_recoding_dialect;
}

static int link_query(void *link, const char *sql, long timeout_seconds, dd_row_sink *sink,
                      void *context, struct dd_fault *fault)
{
    int status = pg_begin(link, timeout_seconds, fault);
    if (status == 0)
        status = pg_rows(link, sql, NULL, 0, sink, context, fault);
    return pg_end(link, status, fault);
}

static int link_stream(void *link, const struct dd_stream *stream, struct dd_fault *fault)
{
    int status = pg_begin(link, stream->timeout_seconds, fault);
    if (status == 0)
        status = pg_copy(link, stream, fault);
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

static const char *const *link_notes(void *handle)
{
    static const char *const shadowed[] = {
        "A schema in the search_path redefines built-in operators, types or aggregates, so "
        "pg_catalog was put first, for filters and expressions too.",
        NULL,
    };
    const struct pg_link *link = handle;
    return link->shadowed ? shadowed : NULL;
}

static void link_cancel(void *handle)
{
    const struct pg_link *link = handle;
    char ignored[256];
    (void)PQcancel(link->cancel, ignored, sizeof ignored); /* the timeout is the fallback */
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
    .driver.connect = link_connect,
    .driver.dialect = link_dialect,
    .driver.query = link_query,
    .driver.cancel = link_cancel,
    .driver.close = link_close,
    .driver.quote_name = quote_name,
    .driver.quote_text = quote_text,
};

const struct dd_extension dd_postgres_extension = {
    .size = sizeof(struct dd_extension),
    .stream = link_stream,
    .phrase = pg_extra_phrase,
    .read_detail = pg_read_detail,
    .ask = link_ask,
    .notes = link_notes,
};
