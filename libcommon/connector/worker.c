#include "libcommon/connector/worker.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "libcommon/time/instant.h"

enum {
    RETIRE_PATIENCE_SECONDS = 3,
    CANCEL_AGAIN_MILLISECONDS = 200
};

struct dd_worker {
    const struct dd_driver *driver;
    struct dd_setting *settings;
    void *link;
    pthread_t thread;
    int news;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    struct dd_query query;
    char *sql; /* owned; set while a query is waiting or running */
    long timeout_seconds;
    enum dd_outcome outcome;
    struct dd_error error;
    bool rows_refused, cancelling, retiring, abandoned, finished;
};

/* None of these can fail on a default mutex and an eventfd that are used properly. */
static void lock(struct dd_worker *worker)
{
    (void)pthread_mutex_lock(&worker->lock);
}

static void unlock(struct dd_worker *worker)
{
    (void)pthread_mutex_unlock(&worker->lock);
}

static void announce(struct dd_worker *worker)
{
    (void)pthread_cond_broadcast(&worker->changed);
    (void)eventfd_write(worker->news, 1);
}

static void destroy(struct dd_worker *worker)
{
    for (struct dd_setting *setting = worker->settings; setting->key; setting++) {
        free((char *)setting->key);
        free((char *)setting->value);
    }
    (void)close(worker->news);
    free(worker->settings);
    free(worker->sql);
    free(worker);
}

/* Holds the lock throughout, so that a handler never outlives dd_worker_cancel(). */
static void take_row(void *context, const char *const *cells, size_t count)
{
    struct dd_worker *worker = context;
    const struct dd_query *query = &worker->query;
    lock(worker);
    if (worker->retiring || worker->rows_refused) {
        /* nobody wants it */
    } else if (query->raw) {
        query->raw(query->context, cells, count);
    } else if (count != query->width
                   ? dd_fail(&worker->error, "a row has %zu cells, not %zu", count, query->width)
                   : query->handle(query->context, cells, &worker->error)) {
        worker->rows_refused = true;
        announce(worker);
    }
    unlock(worker);
}

/* With the lock held. */
static void conclude(struct dd_worker *worker, bool failed, struct dd_fault *fault)
{
    worker->outcome = !failed                                                ? DD_DONE
                      : !worker->link || fault->cause == DD_FAULT_CONNECTION ? DD_FAILED_LINK
                      : fault->cause == DD_FAULT_ABSENT                      ? DD_FAILED_ABSENT
                                                                             : DD_FAILED;
    if (failed && !worker->rows_refused) {
        dd_error_set(&worker->error,
                     fault->cause == DD_FAULT_SETTINGS ? DD_EXIT_USAGE : DD_EXIT_ERROR, "%.*s",
                     (int)sizeof fault->message, fault->message);
        dd_hint(&worker->error, "%.*s", (int)sizeof fault->hint, fault->hint);
    }
    free(worker->sql);
    worker->sql = NULL;
    announce(worker);
}

/* With the lock held, which it gives up while waiting and while the driver works. */
static void serve(struct dd_worker *worker)
{
    while (!worker->retiring || worker->cancelling) {
        if (!worker->sql || worker->retiring) {
            (void)pthread_cond_wait(&worker->changed, &worker->lock);
            continue;
        }
        struct dd_fault fault = {0};
        unlock(worker);
        int failed = worker->driver->query(worker->link, worker->sql, worker->timeout_seconds,
                                           take_row, worker, &fault);
        lock(worker);
        conclude(worker, failed, &fault);
    }
    free(worker->sql); /* sent, but never started: there is nothing to cancel */
    worker->sql = NULL;
}

static void *work(void *context)
{
    struct dd_worker *worker = context;
    struct dd_fault fault = {0};
    void *link = worker->driver->connect(worker->settings, &fault);
    lock(worker);
    worker->link = link;
    conclude(worker, !link, &fault);
    serve(worker);
    unlock(worker);
    if (link)
        worker->driver->close(link);

    lock(worker);
    bool abandoned = worker->abandoned;
    worker->finished = true;
    announce(worker);
    unlock(worker);
    if (abandoned)
        destroy(worker);
    return NULL;
}

/* Signals stay with the main thread. Returns an errno value. */
static int spawn(pthread_t *thread, void *(*run)(void *), struct dd_worker *worker)
{
    sigset_t all;
    sigset_t before;
    (void)sigfillset(&all);
    (void)pthread_sigmask(SIG_SETMASK, &all, &before);
    int failure = pthread_create(thread, NULL, run, worker);
    (void)pthread_sigmask(SIG_SETMASK, &before, NULL);
    return failure;
}

static struct dd_setting *copy_settings(json_t *settings)
{
    struct dd_setting *list = dd_alloc(json_object_size(settings) + 1, sizeof *list);
    size_t count = 0;
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(settings, key, value)
        if (json_is_string(value))
            list[count++] =
                (struct dd_setting){dd_strdup(key), dd_strdup(json_string_value(value))};
    return list;
}

struct dd_worker *dd_worker_start(const struct dd_connector *connector, json_t *settings,
                                  struct dd_error *err)
{
    struct dd_worker *worker = dd_alloc(1, sizeof *worker);
    *worker = (struct dd_worker){
        .driver = &connector->driver,
        .settings = copy_settings(settings),
        .news = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    int failure = worker->news < 0 ? errno : spawn(&worker->thread, work, worker);
    if (!failure)
        return worker;
    destroy(worker);
    dd_fail(err, "cannot start a thread: %s", strerror(failure));
    return NULL;
}

void dd_worker_send(struct dd_worker *worker, const struct dd_query *query, long timeout_seconds)
{
    lock(worker);
    worker->query = *query;
    worker->sql = dd_strdup(query->sql);
    worker->timeout_seconds = timeout_seconds;
    worker->outcome = DD_BUSY;
    (void)pthread_cond_broadcast(&worker->changed);
    unlock(worker);
}

int dd_worker_fd(const struct dd_worker *worker)
{
    return worker->news;
}

enum dd_outcome dd_worker_poll(struct dd_worker *worker, struct dd_error *err)
{
    eventfd_t count = 0;
    (void)eventfd_read(worker->news, &count); /* fails only when there is no news */
    lock(worker);
    enum dd_outcome outcome = worker->rows_refused ? DD_FAILED_LINK : worker->outcome;
    if (outcome > DD_DONE)
        *err = worker->error;
    unlock(worker);
    return outcome;
}

void *dd_worker_link(const struct dd_worker *worker)
{
    return worker->link;
}

/* Cancelling can hang like any other call, so it has a thread too. */
static void *cancel_query(void *context)
{
    struct dd_worker *worker = context;
    worker->driver->cancel(worker->link);
    lock(worker);
    worker->cancelling = false;
    (void)pthread_cond_broadcast(&worker->changed);
    unlock(worker);
    return NULL;
}

void dd_worker_cancel(struct dd_worker *worker)
{
    pthread_t canceller;
    lock(worker);
    if (worker->sql && !worker->cancelling && spawn(&canceller, cancel_query, worker) == 0) {
        worker->cancelling = true;
        (void)pthread_detach(canceller);
    }
    worker->retiring = true;
    (void)pthread_cond_broadcast(&worker->changed);
    unlock(worker);
}

/* Whether the thread has ended; if not and `last_chance`, it is left to free the worker. */
static bool has_finished(struct dd_worker *worker, bool last_chance)
{
    lock(worker);
    bool finished = worker->finished;
    worker->abandoned = last_chance && !finished;
    unlock(worker);
    return finished;
}

void dd_worker_retire(struct dd_worker *worker)
{
    const pthread_t thread = worker->thread;
    const double deadline = dd_clock() + RETIRE_PATIENCE_SECONDS;
    for (bool late = false; !late;) {
        /* Again and again: a cancel that overtakes its query does nothing. */
        dd_worker_cancel(worker);
        eventfd_t count = 0;
        (void)poll(&(struct pollfd){worker->news, POLLIN, 0}, 1, CANCEL_AGAIN_MILLISECONDS);
        (void)eventfd_read(worker->news, &count);
        late = dd_clock() > deadline;
        if (has_finished(worker, late)) {
            (void)pthread_join(thread, NULL);
            destroy(worker);
            return;
        }
    }
    (void)pthread_detach(thread);
}
