/*
 * The DuckDB plugin, which serves both duckdb: and parquet:. The engine runs in this process, so
 * the driver keeps the time itself.
 */
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "catalog.h"
#include "dialect.h"
#include "open.h"
#include "parquet.h"
#include "query.h"

struct link {
    struct duck_database *database;
    struct duck_session session;
    bool is_parquet;
    char path[PATH_MAX];
};

struct timer {
    pthread_t thread;
    long seconds;
    struct duck_connection *connection;
    struct timespec deadline;
    sem_t finished;
    bool expired;
};

static void link_close(void *handle)
{
    struct link *link = handle;
    duck.disconnect(&link->session.connection);
    duck.close(&link->database);
    free(link);
}

/* A library without ICU has neither setting, and knows only UTC. */
static int set_up(struct link *link, struct dd_fault *fault)
{
    static const char settings[] = "SET TimeZone = 'UTC'; SET Calendar = 'gregorian'";
    if (duck.connect(link->database, &link->session.connection))
        return duck_fail(fault, "DuckDB refused a connection");
    struct duck_result result = {0};
    int failed = 0;
    if (duck.query(link->session.connection, settings, &result) &&
        !strstr(duck.result_error(&result), "icu extension"))
        failed = duck_fail(fault, "cannot choose UTC: %s", duck.result_error(&result));
    duck.destroy_result(&result);
    return failed;
}

static void *link_connect(const struct dd_setting *settings, struct dd_engine *engine,
                          struct dd_fault *fault)
{
    if (duck_load(fault))
        return NULL;
    struct link *link = calloc(1, sizeof *link);
    if (!link) {
        duck_fail(fault, "out of memory");
        return NULL;
    }

    link->is_parquet = duck_wants_parquet(settings);
    engine->dialect = link->is_parquet ? &duck_parquet_dialect : &duck_dialect;
    engine->traits = link->is_parquet ? DD_ONE_TABLE : DD_SKIPS_RANGES;
    link->session.may_set_limit = !link->is_parquet && !duck_setting(settings, "memory_limit");
    if ((link->database = duck_open(settings, link->path, fault)) && set_up(link, fault) == 0 &&
        (!link->is_parquet ||
         duck_attach_parquet(link->session.connection, link->path, fault) == 0))
        return link;
    link_close(link);
    return NULL;
}

/* Again each second, since DuckDB forgets an interrupt that comes while it plans. */
static void *keep_time(void *context)
{
    struct timer *timer = context;
    while (sem_clockwait(&timer->finished, CLOCK_MONOTONIC, &timer->deadline)) {
        if (errno == EINTR)
            continue;
        timer->expired = true;
        duck.interrupt(timer->connection);
        timer->deadline.tv_sec++;
    }
    return NULL;
}

static int start_timer(struct timer *timer, const struct link *link, long seconds,
                       struct dd_fault *fault)
{
    *timer = (struct timer){.connection = link->session.connection, .seconds = seconds};
    (void)clock_gettime(CLOCK_MONOTONIC, &timer->deadline);
    timer->deadline.tv_sec += seconds;
    if (sem_init(&timer->finished, 0, 0) || pthread_create(&timer->thread, NULL, keep_time, timer))
        return duck_fail(fault, "cannot start a thread");
    return 0;
}

/* Passes on the query's outcome, unless the time ran out. */
static int stop_timer(struct timer *timer, int failed, struct dd_fault *fault)
{
    (void)sem_post(&timer->finished);
    (void)pthread_join(timer->thread, NULL);
    (void)sem_destroy(&timer->finished);
    if (!timer->expired)
        return failed;
    fault->cause = DD_FAULT_TIMEOUT;
    duck_hint(fault, "narrow the window, or raise statement_timeout (--timeout)");
    return duck_fail(fault, "timeout: the query was stopped after %ld s", timer->seconds);
}

static int link_run(void *handle, const struct dd_statement *statement, struct dd_fault *fault)
{
    const struct link *link = handle;
    struct timer timer = {0};
    if (start_timer(&timer, link, statement->timeout_seconds, fault))
        return -1;
    return stop_timer(&timer, duck_query(&link->session, statement, fault), fault);
}

static int link_ask(void *handle, const struct dd_question *question, struct dd_fault *fault)
{
    const struct link *link = handle;
    struct timer timer = {0};
    if (start_timer(&timer, link, question->timeout_seconds, fault))
        return -1;
    const int status = duck_ask(&link->session, link->path, link->is_parquet, question, fault);
    return stop_timer(&timer, status, fault);
}

static void link_cancel(void *handle)
{
    const struct link *link = handle;
    duck.interrupt(link->session.connection);
}

static char *quote_name(void *handle, const char *name)
{
    (void)handle;
    return duck_enclose(name, '"');
}

static char *quote_text(void *handle, const char *text)
{
    (void)handle;
    return duck_enclose(text, '\'');
}

__attribute__((visibility("default"))) const struct dd_connector ddconnector = {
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
