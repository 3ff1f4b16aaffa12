/* The DuckDB plugin. The engine runs in this process, so the driver keeps the time itself. */
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "dialect.h"
#include "open.h"
#include "rows.h"

struct link {
    struct duck_database *database;
    struct duck_connection *connection;
};

struct timer {
    struct duck_connection *connection;
    struct timespec deadline;
    sem_t finished;
    bool expired;
};

static void link_close(void *handle)
{
    struct link *link = handle;
    duck.disconnect(&link->connection);
    duck.close(&link->database);
    free(link);
}

/* A library without ICU has neither setting, and knows only UTC. */
static int set_up(struct link *link, struct dd_fault *fault)
{
    static const char settings[] = "SET TimeZone = 'UTC'; SET Calendar = 'gregorian'";
    if (duck.connect(link->database, &link->connection))
        return duck_fail(fault, "DuckDB refused a connection");
    struct duck_result result = {0};
    int failed = 0;
    if (duck.query(link->connection, settings, &result) &&
        !strstr(duck.result_error(&result), "icu extension"))
        failed = duck_fail(fault, "cannot choose UTC: %s", duck.result_error(&result));
    duck.destroy_result(&result);
    return failed;
}

static void *link_connect(const struct dd_setting *settings, struct dd_fault *fault)
{
    if (duck_load(fault))
        return NULL;
    struct link *link = calloc(1, sizeof *link);
    if (!link) {
        duck_fail(fault, "out of memory");
        return NULL;
    }
    if ((link->database = duck_open(settings, fault)) && set_up(link, fault) == 0)
        return link;
    link_close(link);
    return NULL;
}

static const struct dd_dialect *link_dialect(void *handle)
{
    (void)handle;
    return &duck_dialect;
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

static int link_query(void *handle, const char *sql, long timeout_seconds, dd_row_sink *sink,
                      void *context, struct dd_fault *fault)
{
    const struct link *link = handle;
    struct timer timer = {.connection = link->connection};
    pthread_t timekeeper;
    (void)clock_gettime(CLOCK_MONOTONIC, &timer.deadline);
    timer.deadline.tv_sec += timeout_seconds;
    if (sem_init(&timer.finished, 0, 0) || pthread_create(&timekeeper, NULL, keep_time, &timer))
        return duck_fail(fault, "cannot start a thread");
    int failed = duck_stream(link->connection, sql, sink, context, fault);
    (void)sem_post(&timer.finished);
    (void)pthread_join(timekeeper, NULL);
    (void)sem_destroy(&timer.finished);
    if (!timer.expired)
        return failed;
    (void)snprintf(fault->hint, sizeof fault->hint,
                   "narrow the window, or raise statement_timeout (--timeout)");
    return duck_fail(fault, "timeout: the query was stopped after %ld s", timeout_seconds);
}

static void link_cancel(void *handle)
{
    const struct link *link = handle;
    duck.interrupt(link->connection);
}

static char *enclose(const char *text, char quote)
{
    char *quoted = malloc(2 * strlen(text) + 3);
    char *end = quoted;
    if (!quoted)
        return NULL;
    for (*end++ = quote; *text; *end++ = *text++)
        if (*text == quote)
            *end++ = quote;
    *end++ = quote;
    *end = '\0';
    return quoted;
}

static char *quote_name(void *handle, const char *name)
{
    (void)handle;
    return enclose(name, '"');
}

static char *quote_text(void *handle, const char *text)
{
    (void)handle;
    return enclose(text, '\'');
}

__attribute__((visibility("default"))) const struct dd_connector ddconnector = {
    DD_CONNECTOR_ABI,
    .driver = {link_connect, link_dialect, link_query, link_cancel, link_close, quote_name,
               quote_text},
    .exclusive = true,
};
