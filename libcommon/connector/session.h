/*
 * A session is one connection to a source or target, with a deadline on everything it does.
 * Several can be busy at once. Errors name the connection.
 *
 * A blip is a failure that may not recur: a lost link, a lock wait, a conflict with replay, or a
 * statement that somebody stopped. dd_session_run() outlasts blips by itself. Whoever sends and
 * waits calls dd_session_recover(), since only they can undo half an answer.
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
    uint64_t wrong_hashes;   /* a bit for each of its samples */
    unsigned wrong_literals; /* a bit for each dd_type */
    bool wrong_moments, wrong_positions;
    bool can_join;
    const char *wrong_basics; /* the first such question that it failed, or NULL */
    char native_hash[32];     /* of some constants; empty if it has none */
};

/* Where ddprobe keeps what it has learned of a source, for the other jobs of a run. */
struct dd_standing {
    int64_t fresh_through; /* the instant up to which it holds every change; or 0 */
    bool is_replica;
    bool waited_in_vain; /* for it to catch up */
    bool reported;       /* as being behind */
    uint64_t activity;   /* a hash of that member of dd_replication */
    double idle_since;   /* when it was first seen to be so */
};

struct dd_session {
    char *label;
    json_t *settings;
    const struct dd_connector *connector;
    const struct dd_watch *watch;
    int64_t timeout_seconds; /* for each query; set it at will */
    int64_t retry_seconds;   /* for how long blips are retried; 0 unless it is set */
    bool holding;            /* set while the link holds a snapshot, which a new link would not */

    struct dd_worker *worker;         /* NULL when disconnected */
    const struct dd_dialect *dialect; /* NULL until first connected */
    unsigned traits;                  /* the link's dd_traits, once connected */
    json_t *notes; /* an array of sentences for the result: what the link could not promise */
    enum dd_outcome outcome; /* of the last thing sent */
    double sent_at, deadline, idle_since;
    double quickest_seconds; /* that anything sent has taken, which is about a round trip */
    double busy_seconds;     /* that all its statements have taken */
    bool connecting;
    bool has_answered;  /* some of the last answer was handed over, even if it then failed */
    int64_t links;      /* how many have been made; a later one may have reached another server */
    struct dd_trouble { /* the blips since the last success */
        int count, losses;
        double since;
    } trouble;
    bool gave_up; /* on reaching the server again */
    struct dd_self_test self_test;
    struct dd_standing standing;
};

struct dd_session *dd_session_new(const char *label, json_t *settings, const struct dd_watch *watch,
                                  struct dd_error *err);
void dd_session_free(struct dd_session *session);

/* Starts connecting, unless it is connected; wait for it as for a query. */
int dd_session_connect(struct dd_session *session, struct dd_error *err);
/* Cancels whatever is running, and closes the link. */
void dd_session_disconnect(struct dd_session *session);

/* Connects an idle session again unless it is connected, and waits out an outage. */
int dd_session_revive(struct dd_session *session, struct dd_error *err);
/*
 * Call it after a failure, which `err` describes. If that was a blip and there is time left, it
 * waits a little, connects again if need be, clears `err` and returns 0: send the same again.
 */
int dd_session_recover(struct dd_session *session, struct dd_error *err);

/* The session must be connected and not busy. */
void dd_session_send(struct dd_session *session, const struct dd_query *query);
bool dd_session_busy(const struct dd_session *session);
/* Sends and waits. After a blip it sends again, unless its handler would hear a row twice. */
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
/*
 * The same, but if a session fails the others go on, and it is put in `failed`. That is NULL if the
 * wait itself was ended.
 */
int dd_sessions_watch(struct dd_session *const *sessions, size_t count, double until,
                      struct dd_session **failed, struct dd_error *err);
int dd_sessions_wait_all(struct dd_session *const *sessions, size_t count, struct dd_error *err);

#endif
