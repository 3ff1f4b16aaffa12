/* Alerts on their way out: spooled first, then sent, and kept until every handler has them. */
#ifndef DDALERT_OUTBOX_H
#define DDALERT_OUTBOX_H

#include "ddalert/batch.h"
#include "ddalert/dispatch.h"

struct outbox {
    struct dispatcher dispatcher;
    char *folder;       /* the spool; may be NULL */
    struct batch batch; /* what has been read since the last sending */
    bool sent_backlog, reported_spool;
    json_t *waiting;  /* the incidents that an undelivered message holds up, by destination */
    json_t *failures; /* by destination: how badly the backlog is faring there */
    json_t *lost;     /* the checks whose repeats are sent in this run */
    json_t *reached;  /* the connections that have worked in this run */
    size_t left;      /* messages that still wait */
    size_t unpruned;  /* batches left in the spool since it was last held to its limits */
};

#define auto_outbox struct outbox DD_CLEANUP(outbox_free)

struct outbox outbox_new(const char *config, int64_t timeout_seconds);
void outbox_free(struct outbox *outbox);

/* Spools the alert if it is one to send, and returns whether it is. Safe during a sending. */
bool outbox_add(struct outbox *outbox, const struct alert *alert);
/* Spools the end of this connection's outage, if people were told of one. */
void outbox_add_reached(struct outbox *outbox, const char *connection);
/* For a dry run: sends nothing, and sees to it that the next retry is not taken for a repeat. */
void outbox_skip(const struct outbox *outbox, const struct alert *alert);
/* Whether what was added must be sent before more is, to keep memory flat. */
bool outbox_is_full(const struct outbox *outbox);
/* Sends what earlier runs left, and then what was added, unless that is held for grouping. */
void outbox_send(struct outbox *outbox);
/* At the end of the input: sends all that is held, and says what still waits. */
void outbox_finish(struct outbox *outbox);

#endif
