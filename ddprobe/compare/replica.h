/* What a server says of itself as a replica. Every time here is by its primary's clock. */
#ifndef DDPROBE_REPLICA_H
#define DDPROBE_REPLICA_H

#include "libcommon/connector/session.h"
#include "libcommon/time/instant.h"

enum replica_state {
    REPLICA_NONE,     /* it is no replica, or its connector cannot say */
    REPLICA_DOUBTFUL, /* it may be one; the role cannot tell */
    REPLICA_UNKNOWN,  /* it is one, but cannot tell how far behind */
    REPLICA_CURRENT,  /* it has replayed all that it has received */
    REPLICA_BEHIND,   /* it has a backlog, has stopped, or has lost its upstream server */
};

/* A time that is not known is DD_NO_INSTANT. */
struct replica {
    enum replica_state state;
    /* Every commit before this has certainly been replayed. */
    dd_instant last_commit;
    /*
     * For judging lag: a change stamped after this may not have arrived yet. It is known exactly
     * when the server is certainly a replica, and stays close to the present while the primary is
     * merely idle.
     */
    dd_instant replayed_through;
    dd_instant last_heard; /* from its upstream server */
    char grant[64];        /* that would let the role see more; may be empty */
};

/* Asks an idle session. To judge rows by the answer, ask before reading them. */
int replica_look(struct dd_session *session, struct replica *replica, struct dd_error *err);

#endif
