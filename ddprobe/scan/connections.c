#include "ddprobe/scan/connections.h"

#include <math.h>

#include "libcommon/catalog/ask.h"
#include "libcommon/time/instant.h"

/* After a longer pause the server or a firewall may have dropped the link. */
enum {
    IDLE_SECONDS = 30
};

struct sessions {
    struct dd_session *each[DD_SIDES * CONNECTIONS_LIMIT];
};

int connections_take(struct connections *connections, struct dd_pool *pool,
                     const struct dd_definition *definition, struct pace pace,
                     struct progress *progress, struct dd_error *err)
{
    const size_t count = DD_SIDES * (size_t)pace.connections;
    const char *names[DD_COUNT(connections->each)] = {NULL};
    struct sessions sessions = {{0}};
    for (size_t i = 0; i < count; i++)
        names[i] = definition->connection[i % DD_SIDES];
    if (dd_pool_take(pool, names, count, sessions.each, err))
        return -1;

    *connections = (struct connections){.count = count, .duty = pace.duty, .progress = progress};
    for (size_t i = 0; i < count; i++) {
        sessions.each[i]->timeout_seconds = definition->timeout_seconds;
        connections->each[i] = (struct connection){
            .session = sessions.each[i],
            .side = i % DD_SIDES,
            .number = i / DD_SIDES,
        };
    }
    return 0;
}

static struct sessions sessions_of(const struct connections *connections)
{
    struct sessions sessions = {{0}};
    for (size_t i = 0; i < connections->count; i++)
        sessions.each[i] = connections->each[i].session;
    return sessions;
}

/* Starts what can be started. Returns when a rest ends, or 0 if no resting connection has work. */
static double dispatch(struct connections *connections, const struct task *task)
{
    double wake_at = 0;
    for (size_t i = 0; i < connections->count; i++) {
        struct connection *connection = &connections->each[i];
        if (dd_session_busy(connection->session) || !task->remains(task->context, connection->side))
            continue;
        if (connection->rest_until <= dd_clock())
            task->start(task->context, connection);
        else if (wake_at == 0 || connection->rest_until < wake_at)
            wake_at = connection->rest_until;
    }
    return wake_at;
}

static int settle(struct connection *connection, struct draft **place, bool counts,
                  struct dd_error *err)
{
    struct draft *draft = *place;
    *place = NULL;
    return draft ? draft->settle(draft, connection, counts, err) : 0;
}

/* Returns the rows that the statement accounted for. */
static int64_t close_statement(struct connection *connection, bool completed)
{
    struct statement *statement = connection->statement;
    connection->awaited = false;
    if (!statement)
        return 0;
    const int64_t rows = statement->rows;
    connection->statement = NULL;
    statement->close(statement, completed);
    return rows;
}

static void discard(struct connection *connection)
{
    (void)close_statement(connection, false);
    (void)settle(connection, &connection->draft, false, NULL); /* Only using it can fail. */
}

int connection_end_deferral(struct connection *connection, struct dd_error *err)
{
    connection->defers = false;
    return settle(connection, &connection->deferred, true, err);
}

void connection_drop(struct connection *connection)
{
    if (dd_session_busy(connection->session) || connection->session->holding)
        dd_session_disconnect(connection->session);
    connection->session->holding = connection->defers = false;
    discard(connection);
    (void)settle(connection, &connection->deferred, false, NULL);
}

static int finish(const struct connections *connections, const struct task *task,
                  struct connection *connection, struct dd_error *err)
{
    const double seconds = connection->session->idle_since - connection->session->sent_at;
    const double duty = (double)connections->duty;
    connection->rest_until =
        fmax(connection->rest_until, dd_clock()) + seconds * (100 - duty) / duty;
    const int64_t rows = close_statement(connection, true);
    if (settle(connection, &connection->draft, true, err))
        return -1;
    return task->finish ? task->finish(task->context, connection, rows, seconds, err) : 0;
}

static int mend(const struct task *task, struct connection *connection, struct dd_error *err)
{
    discard(connection);
    return task->mend ? task->mend(task->context, connection, err) : -1;
}

/* Shows the servers that idle holders are alive, and brings `wake_at` forward to the next time. */
static int keep_holding(struct connections *connections, const struct task *task, double *wake_at,
                        struct dd_error *err)
{
    for (size_t i = 0; i < connections->count; i++) {
        struct dd_session *session = connections->each[i].session;
        if (!session->holding || dd_session_busy(session) || !session->worker)
            continue;
        const double patience = fmin((double)session->timeout_seconds / 3, IDLE_SECONDS);
        if (dd_clock() >= session->idle_since + patience &&
            dd_ask(session, NULL, (struct dd_question){.topic = DD_ASK_NOTHING}, err) < 0) {
            *wake_at = dd_clock();
            return session->worker ? -1 : mend(task, &connections->each[i], err);
        }
        if (*wake_at == 0 || session->idle_since + patience < *wake_at)
            *wake_at = session->idle_since + patience;
    }
    return 0;
}

/* Cancels all before waiting for any, so that one hung server delays no other. */
static int give_up(struct connections *connections)
{
    for (size_t i = 0; i < connections->count; i++)
        if (dd_session_busy(connections->each[i].session))
            dd_worker_cancel(connections->each[i].session->worker);
    for (size_t i = 0; i < connections->count; i++)
        connection_drop(&connections->each[i]);
    return -1;
}

/* Waits for news, and tells the task. A failure goes first, since it may void other answers. */
static int attend(struct connections *connections, const struct task *task, double wake_at,
                  struct dd_error *err)
{
    const struct sessions sessions = sessions_of(connections);
    struct dd_session *failed = NULL;
    if (keep_holding(connections, task, &wake_at, err) ||
        (dd_sessions_watch(sessions.each, connections->count, wake_at, &failed, err) && !failed))
        return -1;
    for (size_t i = 0; i < connections->count; i++)
        if (sessions.each[i] == failed && mend(task, &connections->each[i], err))
            return -1;
    for (size_t i = 0; i < connections->count; i++)
        if (connections->each[i].awaited && !dd_session_busy(sessions.each[i]) &&
            finish(connections, task, &connections->each[i], err))
            return -1;
    return 0;
}

int connections_run(struct connections *connections, const struct task *task, struct dd_error *err)
{
    for (;;) {
        const double wake_at = dispatch(connections, task);
        bool any_busy = false;
        for (struct connection *each = connections->each;
             each < connections->each + connections->count; each++)
            any_busy |= each->awaited = dd_session_busy(each->session);
        if (!any_busy && wake_at == 0)
            break;
        struct dd_error failure = {0}; /* One that is overcome must leave no hint behind. */
        if (attend(connections, task, wake_at, &failure)) {
            *err = failure;
            return give_up(connections);
        }
    }
    if (task->remains(task->context, DD_SOURCE) || task->remains(task->context, DD_TARGET))
        return dd_fail(err, "internal error: a statement was never sent");
    return 0;
}

int connections_pause(struct connections *connections, double seconds, struct dd_error *err)
{
    const struct sessions sessions = sessions_of(connections);
    for (size_t i = 0; i < connections->count; i++)
        if (sessions.each[i]->connector->exclusive || seconds > IDLE_SECONDS)
            dd_session_disconnect(sessions.each[i]);
    if (dd_sessions_wait_any(sessions.each, connections->count, dd_clock() + seconds, err))
        return -1;
    for (size_t i = 0; i < connections->count; i++)
        if (dd_session_revive(sessions.each[i], err))
            return -1;
    return 0;
}

int connections_poll_signals(struct connections *connections, struct dd_error *err)
{
    return dd_sessions_wait_any(&connections->each[DD_SOURCE].session, 1, dd_clock() - 1, err);
}
