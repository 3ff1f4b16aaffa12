#include "libcommon/connector/session.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "libcommon/connector/registry.h"
#include "libcommon/core/json.h"
#include "libcommon/core/program.h"
#include "libcommon/core/signals.h"
#include "libcommon/record/definition.h"
#include "libcommon/time/instant.h"

enum {
    CONNECT_SECONDS = 60,     /* a backstop: drivers have shorter limits of their own */
    SERVER_FIRST_SECONDS = 3, /* lets the server's own timeout speak first */
    TICK_MILLISECONDS = 200,
    LONGEST_PAUSE_SECONDS = 4,
    LOSSES_LIMIT = 5, /* A statement that keeps being lost may be what brings the server down. */
};

struct dd_session *dd_session_new(const char *label, json_t *settings, const struct dd_watch *watch,
                                  struct dd_error *err)
{
    const struct dd_connector *connector = dd_connector_find(dd_json_text(settings, "scheme"), err);
    if (!connector)
        return NULL;
    struct dd_session *session = dd_alloc(1, sizeof *session);
    *session = (struct dd_session){
        .label = dd_strdup(label),
        .settings = json_incref(settings),
        .connector = connector,
        .notes = json_array(),
        .watch = watch,
        .timeout_seconds = DD_DEFAULT_TIMEOUT_SECONDS,
        .outcome = DD_DONE,
    };
    return session;
}

void dd_session_free(struct dd_session *session)
{
    if (!session)
        return;
    dd_session_disconnect(session);
    json_decref(session->settings);
    json_decref(session->notes);
    free(session->label);
    free(session);
}

static void begin(struct dd_session *session, int64_t seconds)
{
    session->outcome = DD_BUSY;
    session->sent_at = dd_clock();
    session->deadline = session->sent_at + (double)seconds;
}

int dd_session_connect(struct dd_session *session, struct dd_error *err)
{
    if (session->worker)
        return 0;
    if (!(session->worker = dd_worker_start(session->connector, session->settings, err)))
        return -1;
    session->connecting = true;
    session->self_test = (struct dd_self_test){0};
    session->standing.fresh_through = 0;
    begin(session, CONNECT_SECONDS);
    return 0;
}

void dd_session_disconnect(struct dd_session *session)
{
    if (session->worker)
        dd_worker_retire(session->worker);
    session->worker = NULL;
    if (session->outcome == DD_BUSY)
        session->outcome = DD_FAILED;
}

void dd_session_send(struct dd_session *session, const struct dd_query *query)
{
    struct dd_query sent = *query;
    dd_auto_free char *limited = NULL;
    if (query->max_rows && !(session->traits & DD_PLAIN_SQL)) {
        limited = dd_format("%s\nLIMIT %" PRId64, query->sql, query->max_rows);
        sent.sql = limited;
        sent.max_rows = 0;
    }
    dd_worker_send(session->worker, &sent, session->timeout_seconds);
    begin(session, session->timeout_seconds + SERVER_FIRST_SECONDS);
}

bool dd_session_busy(const struct dd_session *session)
{
    return session->outcome == DD_BUSY;
}

static void learn_link(struct dd_session *session)
{
    const struct dd_engine *engine = dd_worker_engine(session->worker);
    session->dialect = engine->dialect;
    session->traits = engine->traits;
    for (const char *const *note = engine->notes; note && *note; note++)
        if (!dd_json_contains(session->notes, *note))
            dd_json_append(session->notes, dd_json_string(*note));
    session->connecting = false;
    session->links++;
}

static int collect(struct dd_session *session, struct dd_error *err)
{
    session->outcome = dd_worker_poll(session->worker, err);
    session->idle_since = dd_clock();
    if (session->outcome == DD_BUSY && session->idle_since > session->deadline) {
        session->outcome = DD_FAILED_LINK;
        dd_fail(err, "timeout: the server gave no answer in %.0f s",
                session->deadline - session->sent_at);
    }
    const double seconds = session->idle_since - session->sent_at;
    if (session->outcome != DD_BUSY && !session->connecting)
        session->busy_seconds += seconds;
    /* Some servers report a statement that somebody stopped as they do a timeout. If it happens
     * twice, it is a shorter limit of the server's own. */
    if (session->outcome == DD_FAILED_TIMEOUT && !session->trouble.count &&
        seconds < 0.9 * (double)session->timeout_seconds)
        session->outcome = DD_FAILED_BUSY;
    if (session->outcome >= DD_FAILED_LINK)
        dd_blame(err, session->label);
    session->has_answered = dd_worker_has_answered(session->worker);
    if (session->outcome > DD_DONE)
        return dd_wrap(err, "%s%s", session->connecting ? "cannot connect to " : "",
                       session->label);
    if (session->outcome == DD_DONE && session->connecting) {
        learn_link(session);
    } else if (session->outcome == DD_DONE) {
        session->trouble = (struct dd_trouble){0};
        if (session->quickest_seconds == 0 || seconds < session->quickest_seconds)
            session->quickest_seconds = seconds;
    }
    return 0;
}

/* Cancels all before waiting for any, so that one hung server delays no other. */
static int abandon(struct dd_session *const *sessions, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (sessions[i]->worker && dd_session_busy(sessions[i]))
            dd_worker_cancel(sessions[i]->worker);
    for (size_t i = 0; i < count; i++)
        if (dd_session_busy(sessions[i]) || sessions[i]->outcome >= DD_FAILED_LINK)
            dd_session_disconnect(sessions[i]);
    return -1;
}

static int doze(struct dd_session *const *sessions, size_t count, double until,
                struct dd_error *err)
{
    dd_auto_free struct pollfd *waits = dd_alloc(count + 1, sizeof *waits);
    for (size_t i = 0; i < count; i++) {
        int fd = dd_session_busy(sessions[i]) ? dd_worker_fd(sessions[i]->worker) : -1;
        waits[i] = (struct pollfd){fd, POLLIN, 0};
    }
    waits[count] = (struct pollfd){dd_stop_fd(), POLLIN, 0};
    double left = until == 0 ? TICK_MILLISECONDS : (until - dd_clock()) * 1000 + 1;
    int timeout = (int)fmax(0, fmin(left, TICK_MILLISECONDS));
    if (poll(waits, count + 1, timeout) < 0 && errno != EINTR)
        return dd_fail(err, "cannot wait for the servers: %s", strerror(errno));
    if (dd_stop_signal())
        return dd_fail(err, "interrupted by %s", dd_stop_signal_name());
    const struct dd_watch *watch = sessions[0]->watch;
    return watch ? watch->check(watch->context, err) : 0;
}

int dd_sessions_watch(struct dd_session *const *sessions, size_t count, double until,
                      struct dd_session **failed, struct dd_error *err)
{
    *failed = NULL;
    for (bool news = false; !news; news |= until != 0 && dd_clock() >= until) {
        if (doze(sessions, count, until, err))
            return abandon(sessions, count);
        for (size_t i = 0; i < count; i++) {
            if (!dd_session_busy(sessions[i]))
                continue;
            if (collect(sessions[i], err)) {
                *failed = sessions[i];
                return abandon(failed, 1);
            }
            news |= !dd_session_busy(sessions[i]);
        }
    }
    return 0;
}

int dd_sessions_wait_any(struct dd_session *const *sessions, size_t count, double until,
                         struct dd_error *err)
{
    struct dd_session *failed = NULL;
    return dd_sessions_watch(sessions, count, until, &failed, err) ? abandon(sessions, count) : 0;
}

int dd_sessions_wait_all(struct dd_session *const *sessions, size_t count, struct dd_error *err)
{
    for (size_t i = 0; i < count; i++)
        while (dd_session_busy(sessions[i]))
            if (dd_sessions_wait_any(sessions, count, 0, err))
                return -1;
    return 0;
}

/* Waits before the next try, longer each time. `err` stands if it is too late for one. */
static int pause_to_retry(struct dd_session *session, struct dd_error *err)
{
    struct dd_trouble *trouble = &session->trouble;
    if (err->exit == DD_EXIT_USAGE || !session->retry_seconds)
        return -1;
    if (!trouble->count)
        trouble->since = dd_clock();
    const double left = trouble->since + (double)session->retry_seconds - dd_clock();
    if (left <= 0 || trouble->losses >= LOSSES_LIMIT) {
        *trouble = (struct dd_trouble){0};
        session->gave_up = session->connecting;
        return -1;
    }
    const double pause = fmin(ldexp(0.05, trouble->count++), LONGEST_PAUSE_SECONDS);
    if (trouble->count == 4 && isatty(STDERR_FILENO))
        dd_say("warning: %s; trying again for %.0f s", err->message, left);
    *err = (struct dd_error){0};
    const double until = dd_clock() + fmin(pause, left);
    while (dd_clock() < until)
        if (doze(&session, 1, until, err))
            return -1;
    return 0;
}

int dd_session_revive(struct dd_session *session, struct dd_error *err)
{
    /* SQL that is already worded relies on these. The next table tests the link again. */
    const struct dd_dialect *dialect = session->dialect;
    const unsigned traits = session->traits;
    struct dd_self_test self_test = session->self_test;
    if (session->worker)
        return 0;
    self_test.done = false;
    while (dd_session_connect(session, err) || dd_sessions_wait_all(&session, 1, err))
        if (session->outcome != DD_FAILED_LINK || pause_to_retry(session, err))
            return -1;
    session->self_test = self_test;
    if (!dialect || (session->dialect == dialect && session->traits == traits))
        return 0;
    dd_session_disconnect(session);
    return dd_fail(err, "%s: another kind of server has taken its place", session->label);
}

int dd_session_recover(struct dd_session *session, struct dd_error *err)
{
    const bool is_lost = session->outcome == DD_FAILED_LINK;
    if (is_lost ? session->holding : session->outcome != DD_FAILED_BUSY)
        return -1;
    session->trouble.losses += is_lost && !session->connecting;
    return pause_to_retry(session, err) ? -1 : dd_session_revive(session, err);
}

int dd_session_run(struct dd_session *session, const struct dd_query *query, struct dd_error *err)
{
    for (struct dd_error failure = {0};;) {
        dd_session_send(session, query);
        if (dd_sessions_wait_all(&session, 1, &failure) == 0)
            return 0;
        if ((session->has_answered && !query->repeatable) ||
            dd_session_recover(session, &failure)) {
            *err = failure;
            return -1;
        }
    }
}

struct first_row {
    char **cells;
    size_t width;
    bool taken;
};

static int keep_first_row(void *context, const char *const *cells, struct dd_error *err)
{
    (void)err;
    struct first_row *row = context;
    for (size_t i = 0; i < row->width && !row->taken; i++)
        row->cells[i] = cells[i] ? dd_strdup(cells[i]) : NULL;
    row->taken = true;
    return 0;
}

int dd_session_row(struct dd_session *session, const char *sql, char **cells, size_t width,
                   struct dd_error *err)
{
    struct first_row row = {cells, width, false};
    return dd_session_run(session,
                          &(struct dd_query){.sql = sql,
                                             .width = width,
                                             .handle = keep_first_row,
                                             .context = &row,
                                             .repeatable = true},
                          err);
}
