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
#include "libcommon/value/cell.h"

enum {
    RETIRE_PATIENCE_SECONDS = 3,
    CANCEL_AGAIN_MILLISECONDS = 200
};

struct dd_worker {
    const struct dd_connector *connector;
    struct dd_engine engine;
    struct dd_setting *settings;
    void *link;
    pthread_t thread;
    int news;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    struct dd_query query; /* a deep copy, since an abandoned driver may still be reading it */
    struct dd_question question; /* likewise */
    struct dd_cell_room room;
    struct dd_buf texts; /* a row's cells, each with a terminator */
    bool pending;        /* a query is waiting or running */
    long timeout_seconds;
    enum dd_outcome outcome;
    struct dd_error error;
    pthread_t canceller;
    bool has_canceller, has_answered, rows_refused, cancelling, retiring, abandoned, finished;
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

static char *copy_text(const char *text)
{
    return text ? dd_strdup(text) : NULL;
}

static void keep_question(struct dd_worker *worker, const struct dd_question *question)
{
    struct dd_name *tables = dd_alloc(question->table_count + 1, sizeof *tables);
    for (size_t i = 0; i < question->table_count; i++) {
        const struct dd_name *name = &question->tables[i];
        tables[i] = (struct dd_name){copy_text(name->database), copy_text(name->schema),
                                     copy_text(name->table), copy_text(name->sql)};
    }
    worker->question = *question;
    worker->question.tables = tables;
    worker->question.text = copy_text(question->text);
}

static void forget_question(struct dd_question *question)
{
    for (size_t i = 0; i < question->table_count; i++) {
        free((char *)question->tables[i].database);
        free((char *)question->tables[i].schema);
        free((char *)question->tables[i].table);
        free((char *)question->tables[i].sql);
    }
    free((struct dd_name *)question->tables);
    free((char *)question->text);
    *question = (struct dd_question){0};
}

static void keep_query(struct dd_worker *worker, const struct dd_query *query)
{
    worker->query = *query;
    worker->query.sql = copy_text(query->sql);
    if (query->types)
        worker->query.types = memcpy(dd_alloc(query->width, sizeof *query->types), query->types,
                                     query->width * sizeof *query->types);
    if (query->question) {
        keep_question(worker, query->question);
        worker->query.question = &worker->question;
    }
    worker->pending = true;
    worker->has_answered = false;
}

static void forget_query(struct dd_worker *worker)
{
    free((char *)worker->query.sql);
    free((enum dd_type *)worker->query.types);
    forget_question(&worker->question);
    dd_cell_room_free(&worker->room);
    dd_buf_free(&worker->texts);
    worker->query = (struct dd_query){0};

    worker->pending = false;
}

/* Its work is done, but it must free its part of libcrypto before exit() frees the rest. */
static void join_canceller(struct dd_worker *worker)
{
    if (worker->has_canceller)
        (void)pthread_join(worker->canceller, NULL);
}

static void destroy(struct dd_worker *worker)
{
    join_canceller(worker);
    for (struct dd_setting *setting = worker->settings; setting->key; setting++) {
        free((char *)setting->key);
        free((char *)setting->value);
    }
    (void)close(worker->news);
    free(worker->settings);
    forget_query(worker);
    free(worker);
}

static int check_width(struct dd_worker *worker, size_t count)
{
    if (count == worker->query.width || !worker->query.width)
        return 0;
    return dd_fail(&worker->error, "a row has %zu cells, not %zu", count, worker->query.width);
}

static int hand_over_texts(struct dd_worker *worker, const struct dd_cell *cells, size_t count)
{
    dd_buf_truncate(&worker->texts, 0);
    for (size_t i = 0; i < count; i++) {
        if (cells[i].type == DD_TYPE_TEXT)
            dd_buf_add_bytes(&worker->texts, cells[i].bytes, cells[i].length);
        else if (cells[i].type != DD_TYPE_NULL)
            return dd_fail(&worker->error, "column %zu of the answer is not text", i + 1);
        dd_buf_add_char(&worker->texts, '\0');
    }
    dd_auto_free const char **texts = dd_alloc(count, sizeof *texts);
    const char *next = worker->texts.data;
    for (size_t i = 0; i < count; i++, next++) {
        if (cells[i].type == DD_TYPE_TEXT) {
            texts[i] = next;
            next += cells[i].length;
        }
    }
    return worker->query.handle(worker->query.context, texts, &worker->error);
}

static int hand_over_cells(struct dd_worker *worker, struct dd_cell *cells, size_t count)
{
    const struct dd_query *query = &worker->query;
    if (check_width(worker, count))
        return -1;
    if (!query->handle_cells)
        return hand_over_texts(worker, cells, count);
    if (dd_cells_convert(cells, query->types, count, &worker->room, &worker->error))
        return -1;
    return query->handle_cells(query->context, cells, &worker->error);
}

static bool wants_rows(const struct dd_worker *worker)
{
    return !worker->retiring && !worker->rows_refused;
}

static void refuse_rows(struct dd_worker *worker)
{
    worker->rows_refused = true;
    announce(worker);
}

/*
 * Both sinks hold the lock throughout, so that a handler never outlives dd_worker_cancel(). The
 * main thread wants it only a few times a second, so it costs a row two atomic instructions.
 */
static void take_fact(void *context, const struct dd_fact *fact)
{
    struct dd_worker *worker = context;
    lock(worker);
    worker->has_answered = true;
    if (wants_rows(worker))
        worker->question.sink(worker->question.context, fact);
    unlock(worker);
}

static void take_cells(void *context, struct dd_cell *cells, size_t count)
{
    struct dd_worker *worker = context;
    lock(worker);
    worker->has_answered = true;
    if (wants_rows(worker) && hand_over_cells(worker, cells, count))
        refuse_rows(worker);
    unlock(worker);
}

/* Without the lock. */
static enum dd_outcome run_query(struct dd_worker *worker, struct dd_fault *fault)
{
    const struct dd_query *query = &worker->query;
    int status = 0;
    if (query->question) {
        struct dd_question question = *query->question;
        question.timeout_seconds = worker->timeout_seconds;
        question.sink = take_fact;
        question.context = worker;
        status = worker->connector->ask(worker->link, &question, fault);
        if (status == DD_UNANSWERED)
            return DD_FAILED_UNANSWERED;
    } else {
        const struct dd_statement statement = {
            .sql = query->sql,
            .timeout_seconds = worker->timeout_seconds,
            .types = query->types,
            .width = query->types ? query->width : 0,
            .max_rows = query->max_rows,
            .bulk = query->bulk,
            .joins = query->joins,
            .sink = take_cells,
            .context = worker,
        };
        status = worker->connector->run(worker->link, &statement, fault);
    }
    if (status == 0)
        return DD_DONE;
    switch (fault->cause) {
    case DD_FAULT_CONNECTION:
        return DD_FAILED_LINK;
    case DD_FAULT_ABSENT:
        return DD_FAILED_ABSENT;
    case DD_FAULT_BUSY:
        return DD_FAILED_BUSY;
    case DD_FAULT_TIMEOUT:
        return DD_FAILED_TIMEOUT;
    default:
        return DD_FAILED;
    }
}

/* With the lock held. */
static void conclude(struct dd_worker *worker, enum dd_outcome outcome, struct dd_fault *fault)
{
    worker->outcome = outcome;
    if (outcome != DD_DONE && !worker->rows_refused) {
        dd_error_set(&worker->error,
                     fault->cause == DD_FAULT_SETTINGS ? DD_EXIT_USAGE : DD_EXIT_ERROR, "%.*s",
                     (int)sizeof fault->message, fault->message);
        dd_hint(&worker->error, "%.*s", (int)sizeof fault->hint, fault->hint);
    }
    forget_query(worker);
    announce(worker);
}

/* With the lock held, which it gives up while waiting and while the driver works. */
static void serve(struct dd_worker *worker)
{
    while (!worker->retiring || worker->cancelling) {
        if (!worker->pending || worker->retiring) {
            (void)pthread_cond_wait(&worker->changed, &worker->lock);
            continue;
        }
        struct dd_fault fault = {0};
        unlock(worker);
        enum dd_outcome outcome = run_query(worker, &fault);
        lock(worker);
        conclude(worker, outcome, &fault);
    }
    forget_query(worker); /* sent, but never started: there is nothing to cancel */
}

static void *work(void *context)
{
    struct dd_worker *worker = context;
    struct dd_fault fault = {0};
    void *link = worker->connector->connect(worker->settings, &worker->engine, &fault);
    lock(worker);
    worker->link = link;
    conclude(worker, link ? DD_DONE : DD_FAILED_LINK, &fault);
    serve(worker);
    unlock(worker);
    if (link)
        worker->connector->close(link);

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
        .connector = connector,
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
    worker->timeout_seconds = timeout_seconds;
    keep_query(worker, query);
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
    enum dd_outcome outcome = worker->rows_refused ? DD_FAILED_REFUSED : worker->outcome;
    if (outcome > DD_DONE)
        *err = worker->error;
    unlock(worker);
    return outcome;
}

bool dd_worker_has_answered(struct dd_worker *worker)
{
    lock(worker);
    const bool has_answered = worker->has_answered;
    unlock(worker);
    return has_answered;
}

const struct dd_engine *dd_worker_engine(const struct dd_worker *worker)
{
    return &worker->engine;
}

void *dd_worker_link(const struct dd_worker *worker)
{
    return worker->link;
}

/* Cancelling can hang like any other call, so it has a thread too. */
static void *cancel_query(void *context)
{
    struct dd_worker *worker = context;
    worker->connector->cancel(worker->link);
    lock(worker);
    worker->cancelling = false;
    (void)pthread_cond_broadcast(&worker->changed);
    unlock(worker);
    return NULL;
}

void dd_worker_cancel(struct dd_worker *worker)
{
    lock(worker);
    if (worker->pending && !worker->cancelling) {
        join_canceller(worker);
        worker->has_canceller = spawn(&worker->canceller, cancel_query, worker) == 0;
        worker->cancelling = worker->has_canceller;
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
