/*
 * The odbc: connector, for any engine that has an ODBC driver. It hashes nothing in SQL: it reads
 * plain columns, with ODBC's own catalog calls and parameters.
 *
 * Many drivers ignore ODBC's query timeout, so each statement also has a timer that cancels it.
 */
#include <errno.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "libcommon/connector/builtin.h"
#include "libcommon/connector/odbc/catalog.h"
#include "libcommon/connector/odbc/cells.h"
#include "libcommon/connector/odbc/dialect.h"
#include "libcommon/connector/odbc/fetch.h"
#include "libcommon/connector/odbc/statement.h"
#include "libcommon/connector/odbc/words.h"

static void link_close(void *handle)
{
    dd_odbc_link_close(handle);
    free(handle);
}

static void *link_connect(const struct dd_setting *settings, struct dd_fault *fault)
{
    struct dd_odbc_link *link = dd_alloc(1, sizeof *link);
    if (dd_odbc_link_open(link, settings, fault) == 0)
        return link;
    link_close(link);
    return NULL;
}

static const struct dd_dialect *link_dialect(void *handle)
{
    const struct dd_odbc_link *link = handle;
    return &dd_odbc_dialects[link->folding];
}

static unsigned link_traits(void *handle)
{
    (void)handle;
    return DD_CANNOT_HASH | DD_PLAIN_SQL;
}

static const char *const *link_notes(void *handle)
{
    static const char zone[] = "ODBC cannot set the session to UTC, so a timestamp that comes "
                               "without an offset is read as the driver shows it";
    static const char *const rolled_back[] = {
        "ODBC cannot promise a read-only session; only SELECT was sent, and rolled back", zone,
        NULL};
    static const char *const committed[] = {
        "ODBC cannot promise a read-only session; only SELECT was sent", zone, NULL};
    const struct dd_odbc_link *link = handle;
    return link->in_transactions ? rolled_back : committed;
}

/* One statement, from its start until its transaction has ended. */
struct run {
    struct dd_odbc_link *link;
    long seconds;
    pthread_t timer;
    struct timespec deadline;
    sem_t finished;
    bool expired;
};

/* Again each second, since a cancel that overtakes its statement does nothing. */
static void *keep_time(void *context)
{
    struct run *run = context;
    while (sem_clockwait(&run->finished, CLOCK_MONOTONIC, &run->deadline)) {
        if (errno == EINTR)
            continue;
        run->expired = true;
        dd_odbc_cancel(&run->link->odbc);
        run->deadline.tv_sec++;
    }
    return NULL;
}

/* The driver's timeout comes a second after ours, for when this process is suspended. */
static int begin_run(struct run *run, struct dd_odbc_link *link, long seconds, int64_t max_rows,
                     struct dd_fault *fault)
{
    const long longest = 24L * 24 * 60 * 60; /* some drivers count milliseconds in 32 bits */
    *run = (struct run){.link = link, .seconds = seconds};
    (void)SQLSetStmtAttr(link->odbc.statement, SQL_ATTR_QUERY_TIMEOUT,
                         dd_odbc_number((SQLULEN)(seconds < longest ? seconds + 1 : longest)), 0);
    (void)SQLSetStmtAttr(link->odbc.statement, SQL_ATTR_MAX_ROWS, dd_odbc_number((SQLULEN)max_rows),
                         0); /* a driver that ignores it is stopped by the fetch */
    (void)clock_gettime(CLOCK_MONOTONIC, &run->deadline);
    run->deadline.tv_sec += seconds;
    if (sem_init(&run->finished, 0, 0) || pthread_create(&run->timer, NULL, keep_time, run))
        return dd_fault_say(fault, "cannot start a thread");
    return 0;
}

static int end_run(struct run *run, int status, struct dd_fault *fault)
{
    (void)sem_post(&run->finished);
    (void)pthread_join(run->timer, NULL);
    (void)sem_destroy(&run->finished);
    if (run->expired) {
        struct dd_error err = {0};
        dd_hint(&err, "narrow the window, or raise statement_timeout (--timeout)");
        dd_fail(&err, "timeout: the query was stopped after %ld s", run->seconds);
        status = dd_fault_from(fault, &err);
        run->link->odbc.cancelled = false;
    }
    return status == DD_UNANSWERED ? status : dd_odbc_link_finish(run->link, status, fault);
}

static int link_query(void *handle, const char *sql, long timeout_seconds, dd_row_sink *sink,
                      void *context, struct dd_fault *fault)
{
    struct dd_odbc_link *link = handle;
    struct dd_odbc_statement statement DD_CLEANUP(dd_odbc_statement_free) = {0};
    struct run run;
    if (begin_run(&run, link, timeout_seconds, 0, fault))
        return -1;
    const bool failed = dd_odbc_statement_run(&statement, &link->odbc, sql, fault) ||
                        dd_odbc_fetch_text(&link->odbc, true, sink, context, fault);
    return end_run(&run, -failed, fault);
}

static int link_stream(void *handle, const struct dd_stream *stream, struct dd_fault *fault)
{
    struct dd_odbc_link *link = handle;
    struct dd_odbc_statement statement DD_CLEANUP(dd_odbc_statement_free) = {0};
    struct run run;
    const struct dd_odbc_cell_options options = {
        .floats_as_text = link->quirks->float_cell != NULL,
        .text_as_bytes = link->quirks->other_cell != NULL,
        .in_blocks = !link->quirks->untyped,
    };
    if (begin_run(&run, link, stream->timeout_seconds, stream->max_rows, fault))
        return -1;
    const bool failed = dd_odbc_statement_run(&statement, &link->odbc, stream->sql, fault) ||
                        dd_odbc_stream_cells(&link->odbc, options, stream, fault);
    return end_run(&run, -failed, fault);
}

static int link_ask(void *handle, const struct dd_question *question, dd_row_sink *sink,
                    void *context, struct dd_fault *fault)
{
    struct run run;
    if (begin_run(&run, handle, question->timeout_seconds, 0, fault))
        return -1;
    return end_run(&run, dd_odbc_ask(handle, question, sink, context, fault), fault);
}

static void link_cancel(void *handle)
{
    struct dd_odbc_link *link = handle;
    dd_odbc_cancel(&link->odbc);
}

/* For a driver that names no quote, the standard's is safer than none. */
static char *quote_name(void *handle, const char *name)
{
    const struct dd_odbc_link *link = handle;
    return dd_odbc_enclose(name, link->quote == '`' ? '`' : '"');
}

static char *quote_text(void *handle, const char *text)
{
    (void)handle;
    return dd_odbc_quote_text(text);
}

const struct dd_connector dd_odbc_connector = {
    .abi = DD_CONNECTOR_ABI,
    .driver.connect = link_connect,
    .driver.dialect = link_dialect,
    .driver.query = link_query,
    .driver.cancel = link_cancel,
    .driver.close = link_close,
    .driver.quote_name = quote_name,
    .driver.quote_text = quote_text,
};

const struct dd_extension dd_odbc_extension = {
    .size = sizeof(struct dd_extension),
    .stream = link_stream,
    .phrase = dd_odbc_extra_phrase,
    .read_detail = dd_odbc_read_detail,
    .ask = link_ask,
    .traits = link_traits,
    .notes = link_notes,
};
