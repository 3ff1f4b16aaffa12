#include "ddprobe/compare/replica.h"

#include <stdio.h>
#include <sys/param.h>

#include "libcommon/catalog/ask.h"
#include "libcommon/core/text.h"

enum {
    /* By default, every engine drops an upstream server that has been silent for this long. So a
       replica that does not say it is further behind is taken to be within it. */
    SILENCE_SECONDS = 60
};

static dd_instant replayed_through(const struct replica *replica, dd_instant asked_at)
{
    if (replica->state == REPLICA_NONE || replica->state == REPLICA_DOUBTFUL)
        return DD_NO_INSTANT;
    if (replica->state == REPLICA_BEHIND && replica->last_commit != DD_NO_INSTANT)
        return replica->last_commit;
    return MAX(replica->last_commit, asked_at - SILENCE_SECONDS * DD_SECOND);
}

int replica_look(struct dd_session *session, struct replica *replica, struct dd_error *err)
{
    static const enum replica_state states[] = {
        [DD_REPLICA_NONE] = REPLICA_NONE,       [DD_REPLICA_DOUBTFUL] = REPLICA_DOUBTFUL,
        [DD_REPLICA_UNKNOWN] = REPLICA_UNKNOWN, [DD_REPLICA_CURRENT] = REPLICA_CURRENT,
        [DD_REPLICA_BEHIND] = REPLICA_BEHIND,   [DD_REPLICA_STOPPED] = REPLICA_BEHIND,
    };
    const dd_instant asked_at = dd_now();
    struct dd_replication found DD_CLEANUP(dd_replication_free) = {0};
    if (dd_ask_replication(session, NULL, NULL, false, &found, err))
        return -1;
    *replica = (struct replica){
        .state = found.state < DD_COUNT(states) ? states[found.state] : REPLICA_UNKNOWN,
        .last_commit = found.last_commit < 0 ? DD_NO_INSTANT : found.last_commit,
        .last_heard = found.last_heard < 0 ? DD_NO_INSTANT : found.last_heard,
    };
    (void)snprintf(replica->grant, sizeof replica->grant, "%s", found.grant ? found.grant : "");
    replica->replayed_through = replayed_through(replica, asked_at);
    return 0;
}
