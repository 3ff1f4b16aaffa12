/* The PostgreSQL connector's table of functions. */
#include "libcommon/connector/builtin.h"
#include "libcommon/connector/postgres/catalog.h"
#include "libcommon/connector/postgres/copy.h"
#include "libcommon/connector/postgres/dialect.h"
#include "libcommon/connector/postgres/features.h"
#include "libcommon/connector/postgres/replica.h"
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
    if (statement->types)
        return (statement->bulk ? pg_copy : pg_select)(link, statement, fault);
    struct pg_texts texts = {dd_send_texts, (void *)statement};
    const struct pg_step step = {.sql = statement->sql, .read = pg_read_texts, .context = &texts};
    return pg_run(link, statement->timeout_seconds, &step, 1, fault);
}

static int link_ask(void *link, const struct dd_question *question, struct dd_fault *fault)
{
    if (question->topic == DD_ASK_HOLD)
        return pg_hold(link, question, fault);
    if (question->topic == DD_ASK_RELEASE)
        return pg_release(link, fault);
    if (question->topic == DD_ASK_DATABASE)
        return pg_ask_database(link, question, fault);
    if (question->topic == DD_ASK_FEATURES)
        return pg_ask_features(link, question, fault);
    if (question->topic == DD_ASK_REPLICATION)
        return pg_ask_replication(link, question, fault);
    return pg_ask_catalog(link, question, fault);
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
