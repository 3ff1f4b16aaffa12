/*
 * The plugin for faulty:// URLs. It is PostgreSQL, except that with ?fault=KIND&at=N the Nth call
 * of connect or run goes wrong, and says so on standard error. The kind `mute` lasts from then
 * on. The kinds `literal` and `literal-7` word constants wrongly: all of them, or only the
 * number 7.
 */
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "libcommon/connector/builtin.h"
#include "libcommon/core/memory.h"
#include "libcommon/core/text.h"

static const struct dd_connector *const real = &dd_postgres_connector;

struct link {
    void *real;
    const char *fault;
    int64_t at;
};

struct relay {
    const char *fault;
    dd_cell_sink *sink;
    void *context;
    size_t rows;
};

static bool is_due(const struct link *link)
{
    static atomic_long calls;
    const long call = link->at ? ++calls : -1;
    if (dd_text_is(link->fault, "mute") ? call < link->at : call != link->at)
        return false;
    (void)fputs("faulty: struck\n", stderr);
    return true;
}

static const struct dd_dialect *_Atomic real_dialect;
static const char *_Atomic wrong_literal;

static const char *spoil_phrase(const struct dd_dialect *dialect, enum dd_phrase phrase,
                                const struct dd_column *column, char scratch[DD_SCRATCH_SIZE])
{
    const bool is_spoilt = phrase == DD_SQL_LITERAL && column->type == DD_TYPE_INTEGER;
    return is_spoilt ? wrong_literal : real_dialect->phrase(dialect, phrase, column, scratch);
}

static void spoil_dialect(const char *fault, struct dd_engine *engine)
{
    static struct dd_dialect spoilt[64]; /* A dialect must outlive its link. */
    static atomic_size_t used;
    real_dialect = engine->dialect;
    if (dd_text_is(fault, "literal"))
        wrong_literal = "($1 + 1000000)";
    else if (dd_text_is(fault, "literal-7"))
        wrong_literal = "NULLIF($1, 7)";
    else
        return;
    struct dd_dialect *dialect = &spoilt[used++ % DD_COUNT(spoilt)];
    *dialect = *real_dialect;
    dialect->phrase = spoil_phrase;
    engine->dialect = dialect;
}

static void *link_connect(const struct dd_setting *settings, struct dd_engine *engine,
                          struct dd_fault *fault)
{
    struct link link = {0};
    struct dd_setting others[16] = {{0}};
    for (size_t count = 0; settings->key && count + 1 < DD_COUNT(others); settings++) {
        if (dd_text_is(settings->key, "fault"))
            link.fault = settings->value;
        else if (!dd_text_is(settings->key, "at") || !dd_text_integer(settings->value, &link.at))
            others[count++] = *settings;
    }
    if (is_due(&link) ? dd_fault_say(fault, "refused")
                      : !(link.real = real->connect(others, engine, fault)))
        return NULL;
    spoil_dialect(link.fault, engine);
    struct link *kept = dd_alloc(1, sizeof *kept);
    *kept = link;
    return kept;
}

static void spoil_row(void *context, struct dd_cell *cells, size_t count)
{
    struct relay *relay = context;
    dd_auto_free struct dd_cell *spoilt = dd_alloc(count, sizeof *spoilt);
    const enum dd_type type = dd_text_is(relay->fault, "garbage") ? DD_TYPE_TEXT : DD_TYPE_NULL;
    for (size_t i = 0; i < count; i++)
        spoilt[i] = (struct dd_cell){.type = type, .bytes = "\xff", .length = 1};
    if (dd_text_is(relay->fault, "narrow"))
        relay->sink(relay->context, cells, count - 1);
    else if (dd_text_is(relay->fault, "garbage") || dd_text_is(relay->fault, "nulls"))
        relay->sink(relay->context, spoilt, count);
    else if ((dd_text_is(relay->fault, "cut") && relay->rows++ == 0) ||
             (dd_text_is(relay->fault, "short") && relay->rows++ > 0))
        relay->sink(relay->context, cells, count);
}

static int link_run(void *handle, const struct dd_statement *statement, struct dd_fault *fault)
{
    const struct link *link = handle;
    if (!is_due(link))
        return real->run(link->real, statement, fault);
    struct relay relay = {link->fault, statement->sink, statement->context, 0};
    struct dd_statement spoilt = *statement;
    spoilt.sink = spoil_row;
    spoilt.context = &relay;
    int failed = real->run(link->real, &spoilt, fault);
    if (dd_text_is(link->fault, "cut"))
        fault->cause = DD_FAULT_CONNECTION;
    else if (!dd_text_is(link->fault, "error"))
        return failed;
    return dd_fault_say(fault, "broken");
}

static void *inner(void *handle)
{
    return ((struct link *)handle)->real;
}

static int link_ask(void *handle, const struct dd_question *question, struct dd_fault *fault)
{
    return real->ask(inner(handle), question, fault);
}

static void link_cancel(void *handle)
{
    real->cancel(inner(handle));
}

static void link_close(void *handle)
{
    real->close(inner(handle));
    free(handle);
}

static char *quote_name(void *handle, const char *name)
{
    return real->quote_name(inner(handle), name);
}

static char *quote_text(void *handle, const char *text)
{
    return real->quote_text(inner(handle), text);
}

/* Exclusive, so that a recheck connects again. */
const struct dd_connector ddconnector = {
    .abi = DD_CONNECTOR_ABI,
    .exclusive = true,
    .connect = link_connect,
    .run = link_run,
    .ask = link_ask,
    .cancel = link_cancel,
    .close = link_close,
    .quote_name = quote_name,
    .quote_text = quote_text,
};
