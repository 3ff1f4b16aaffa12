/* Sessions that outlast one job, and a memory of the connections that could not be made. */
#ifndef DD_POOL_H
#define DD_POOL_H

#include "libcommon/connector/session.h"

struct dd_pool_entry;

/* Set the first three; the rest start as zero. */
struct dd_pool {
    const char *config;
    const struct dd_watch *watch;
    bool keep_exclusive; /* between jobs, even a link that keeps writers out stays open */

    json_t *settings; /* by connection: its settings, or null once it has failed */
    struct dd_pool_entry *entries;
};

#define dd_auto_pool struct dd_pool DD_CLEANUP(dd_pool_free)

/* Whether an earlier dd_pool_take() failed on this connection, so that it is already reported. */
bool dd_pool_is_down(const struct dd_pool *pool, const char *connection);
/* Lends a connected session for each name or URL, connecting them all at once. */
int dd_pool_take(struct dd_pool *pool, const char *const *connections, size_t count,
                 struct dd_session **sessions, struct dd_error *err);
/* Takes back all that was lent. */
void dd_pool_return(struct dd_pool *pool);
void dd_pool_free(struct dd_pool *pool);

#endif
