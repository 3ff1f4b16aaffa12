/*
 * A session is one connection to a source or target, with a deadline on everything it does.
 * Several can be busy at once. Errors name the connection.
 */
#ifndef DD_SESSION_H
#define DD_SESSION_H

#include <stdint.h>

#include "libcommon/connector/worker.h"

/* Called at least five times a second during every wait; by failing, it ends the wait. */
struct dd_watch {
    int (*check)(void *context, struct dd_error *err);
    void *context;
};

/* Where ddprobe keeps how the link did in its known-answer test. It is zeroed for a new link. */
struct dd_self_test {
    bool done;
    uint64_t wrong_hashes, wrong_texts; /* a bit for each of its samples */
    unsigned wrong_literals;            /* a bit for each dd_type */
    bool wrong_moments, wrong_epoch;
    const char *wrong_basics; /* the first such question that it failed, or NULL */
    char native_hash[32];     /* of some constants; empty if it has none */
};

struct dd_session {
    char *label;
    json_t *settings;
    const struct dd_connector *connector;
    const struct dd_watch *watch;
    int64_t timeout_seconds; /* for each query; set it at will */

    struct dd_worker *worker;         /* NULL when disconnected */
    const struct dd_dialect *dialect; /* NULL until first connected */
    unsigned traits;                  /* the link's dd_traits, once connected */
    json_t *notes; /* an array of sentences for the result: what the link could not promise */
    enum dd_outcome outcome; /* of the last thing sent */
    double sent_at, deadline, idle_since;
    bool connecting;
    struct dd_self_test self_test;
    int64_t primary_at; /* the instant at which this link last showed that it is no replica; or 0 */
};

struct dd_session *dd_session_new(const char *label, json_t *settings, const struct dd_watch *watch,
                                  struct dd_error *err);
void dd_session_free(struct dd_session *session);

/* Starts connecting, unless it is connected; wait for it as for a query. */
int dd_session_connect(struct dd_session *session, struct dd_error *err);
/* Cancels whatever is running, and closes the link. */
void dd_session_disconnect(struct dd_session *session);

/* The session must be connected and not busy. */
void dd_session_send(struct dd_session *session, const struct dd_query *query);
bool dd_session_busy(const struct dd_session *session);
/* Sends and waits. */
int dd_session_run(struct dd_session *session, const struct dd_query *query, struct dd_error *err);
/* Runs a query and copies its first row into `cells`, which start NULL and the caller frees. */
int dd_session_row(struct dd_session *session, const char *sql, char **cells, size_t width,
                   struct dd_error *err);

/*
 * Waits until one busy session is done, or until dd_clock() reaches `until` if that is not 0.
 * On any failure nothing is left running: the sessions that were still busy are disconnected.
 */
int dd_sessions_wait_any(struct dd_session *const *sessions, size_t count, double until,
                         struct dd_error *err);
int dd_sessions_wait_all(struct dd_session *const *sessions, size_t count, struct dd_error *err);

#endif
