/* Sessions that outlast one job, and a memory of the connections that could not be made. */
#ifndef DD_POOL_H
#define DD_POOL_H

#include "libcommon/connector/session.h"

struct dd_pool_entry;

/* Set the first four; the rest start as zero. */
struct dd_pool {
    const char *config;
    const struct dd_watch *watch;
    bool keep_exclusive;   /* between jobs, even a link that keeps writers out stays open */
    int64_t retry_seconds; /* for its sessions, and for a connection that was reached before */

    json_t *settings; /* by connection: its settings, or null once it has failed */
    json_t *reached;  /* a set of connections */
    struct dd_pool_entry *entries;
};

#define dd_auto_pool struct dd_pool DD_CLEANUP(dd_pool_free)

/* Whether an earlier dd_pool_take() failed on this connection, so that it is already reported. */
bool dd_pool_is_down(const struct dd_pool *pool, const char *connection);
/* Lends a connected session for each name or URL, connecting them all at once. */
int dd_pool_take(struct dd_pool *pool, const char *const *connections, size_t count,
                 struct dd_session **sessions, struct dd_error *err);
/* Gives a pool that is yet unused what another has learned of its connections. */
void dd_pool_copy_memory(struct dd_pool *pool, const struct dd_pool *from);
/* Takes back all that was lent. */
void dd_pool_return(struct dd_pool *pool);
void dd_pool_free(struct dd_pool *pool);

#endif
