/* Keeps the connections of both sides working at once, with rests between statements. */
#ifndef DDPROBE_CONNECTIONS_H
#define DDPROBE_CONNECTIONS_H

#include "ddprobe/scan/progress.h"
#include "libcommon/connector/pool.h"
#include "libcommon/record/definition.h"

enum {
    CONNECTIONS_LIMIT = DD_CONNECTIONS_LIMIT /* per side */
};

/* How hard the servers are driven. */
struct pace {
    int64_t connections; /* per side */
    int64_t duty;        /* the percentage of its time that a connection may work */
};

/* What a method keeps while its statement runs. It is the first member of the method's own. */
struct statement {
    int64_t rows; /* of the table, that the answer has accounted for */
    /* Frees it once no more rows can arrive. If it completed, that is the time to add them up. */
    void (*close)(struct statement *statement, bool completed);
};

struct connection;

/* See draft.h. It is the first member of what is kept. */
struct draft {
    /* Uses it if it counts, and frees it, unless it becomes the connection's `deferred`. */
    int (*settle)(struct draft *draft, struct connection *connection, bool counts,
                  struct dd_error *err);
};

struct connection {
    struct dd_session *session;
    enum dd_side side;
    size_t number; /* within its side */
    double rest_until;
    bool awaited;                /* something was sent, and the task has yet to hear how it went */
    struct statement *statement; /* the one under way, if a method sent it */
    struct draft *draft;         /* likewise */
    bool defers;                 /* rows count only once a whole pass is done */
    struct draft *deferred;
};

struct connections {
    struct connection each[DD_SIDES * CONNECTIONS_LIMIT]; /* a side's first is each[side] */
    size_t count;
    int64_t duty;
    struct progress *progress;
};

/* Some statements for each side to run. */
struct task {
    /* Whether this side has statements left to send. */
    bool (*remains)(void *context, enum dd_side side);
    /* May send one on the idle connection; it must if no other of that side is busy. */
    void (*start)(void *context, struct connection *connection);
    /* Hears that one is done, and may send the next at once. Can be NULL. */
    int (*finish)(void *context, struct connection *connection, int64_t rows, double seconds,
                  struct dd_error *err);
    /* Hears that one failed, as `err` says. Returns 0 if it will be sent again. Can be NULL. */
    int (*mend)(void *context, struct connection *connection, struct dd_error *err);
    void *context;
};

/* Borrows the definition's connections from the pool, until dd_pool_return(). */
int connections_take(struct connections *connections, struct dd_pool *pool,
                     const struct dd_definition *definition, struct pace pace,
                     struct progress *progress, struct dd_error *err);
int connections_run(struct connections *connections, const struct task *task, struct dd_error *err);
/* Hands over the rows that were deferred. */
int connection_end_deferral(struct connection *connection, struct dd_error *err);
/* Ends whatever it runs or holds, by disconnecting it, and forgets any rows that do not count yet.
 */
void connection_drop(struct connection *connection);
/* Waits, minding signals, and lets go of links that would keep a writer out meanwhile. */
int connections_pause(struct connections *connections, double seconds, struct dd_error *err);
/* Minds signals and the watch, without waiting: for long work on the client. */
int connections_poll_signals(struct connections *connections, struct dd_error *err);

#endif
