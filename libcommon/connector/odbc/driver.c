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

static const char *const *notes_of(const struct dd_odbc_link *link)
{
    static const char zone[] = "ODBC cannot set the session to UTC, so a timestamp that comes "
                               "without an offset is read as the driver shows it";
    static const char *const rolled_back[] = {
        zone, "ODBC cannot promise a read-only session; only SELECT was sent, and rolled back",
        NULL};
    static const char *const committed[] = {
        zone, "ODBC cannot promise a read-only session; only SELECT was sent", NULL};
    const bool is_in_utc = link->quirks->setup || link->quirks->untyped;
    return (link->in_transactions ? rolled_back : committed) + is_in_utc;
}

static void *link_connect(const struct dd_setting *settings, struct dd_engine *engine,
                          struct dd_fault *fault)
{
    struct dd_odbc_link *link = dd_alloc(1, sizeof *link);
    if (dd_odbc_link_open(link, settings, fault)) {
        link_close(link);
        return NULL;
    }
    *engine = (struct dd_engine){
        .dialect = &dd_odbc_dialects[link->folding],
        .traits = DD_CANNOT_HASH | DD_PLAIN_SQL,
        .notes = notes_of(link),
    };
    return link;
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

/* 0 is no limit. A driver that ignores it is stopped by the fetch. */
static void limit_rows(struct dd_odbc_link *link, int64_t rows)
{
    (void)SQLSetStmtAttr(link->odbc.statement, SQL_ATTR_MAX_ROWS, dd_odbc_number((SQLULEN)rows), 0);
}

/* The driver's timeout comes a second after ours, for when this process is suspended. */
static int begin_run(struct run *run, struct dd_odbc_link *link, long seconds,
                     struct dd_fault *fault)
{
    const long longest = 24L * 24 * 60 * 60; /* some drivers count milliseconds in 32 bits */
    *run = (struct run){.link = link, .seconds = seconds};
    (void)SQLSetStmtAttr(link->odbc.statement, SQL_ATTR_QUERY_TIMEOUT,
                         dd_odbc_number((SQLULEN)(seconds < longest ? seconds + 1 : longest)), 0);
    limit_rows(link, 0);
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
        if (fault->cause != DD_FAULT_CONNECTION)
            fault->cause = DD_FAULT_TIMEOUT;
        run->link->odbc.cancelled = false;
    }
    return status == DD_UNANSWERED ? status : dd_odbc_link_finish(run->link, status, fault);
}

static int send_rows(struct dd_odbc_link *link, const struct dd_statement *statement,
                     struct dd_fault *fault)
{
    const struct dd_odbc_cell_options options = {
        .floats_as_text = link->quirks->float_cell != NULL,
        .text_as_bytes = link->quirks->other_cell != NULL,
        .in_blocks = !link->quirks->untyped,
    };
    if (statement->types)
        return dd_odbc_stream_cells(&link->odbc, options, statement, fault);
    return dd_odbc_fetch_text(&link->odbc, true, dd_send_texts, (void *)statement, fault);
}

/* The limit comes last, since MariaDB's driver would append it to the setup too. */
static int set_up(struct dd_odbc_link *link, int64_t max_rows, struct dd_fault *fault)
{
    int failed = 0;
    if (link->quirks->setup) {
        failed = dd_odbc_execute(&link->odbc, link->quirks->setup, fault);
        dd_odbc_finish(&link->odbc);
    }
    limit_rows(link, max_rows);
    return failed;
}

static int link_run(void *handle, const struct dd_statement *statement, struct dd_fault *fault)
{
    struct dd_odbc_link *link = handle;
    struct dd_odbc_statement running DD_CLEANUP(dd_odbc_statement_free) = {0};
    struct run run;
    if (begin_run(&run, link, statement->timeout_seconds, fault))
        return -1;
    const bool failed = set_up(link, statement->types ? statement->max_rows : 0, fault) ||
                        dd_odbc_statement_run(&running, &link->odbc, statement->sql, fault) ||
                        send_rows(link, statement, fault);
    return end_run(&run, -failed, fault);
}

static int link_ask(void *handle, const struct dd_question *question, struct dd_fault *fault)
{
    struct run run;
    if (begin_run(&run, handle, question->timeout_seconds, fault))
        return -1;
    return end_run(&run, dd_odbc_ask(handle, question, fault), fault);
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
    .connect = link_connect,
    .run = link_run,
    .ask = link_ask,
    .cancel = link_cancel,
    .close = link_close,
    .quote_name = quote_name,
    .quote_text = quote_text,
};
