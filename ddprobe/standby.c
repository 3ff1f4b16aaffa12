#include "ddprobe/standby.h"

#include "ddprobe/replica.h"

enum {
    PATIENCE_SECONDS = 300
};

enum readiness standby_readiness(struct dd_session *source, dd_instant window_end,
                                 struct dd_error *err)
{
    struct replica replica;
    if (replica_look(source, &replica, err)) {
        dd_wrap(err, "cannot tell whether the source is a standby that is behind");
        return READINESS_UNKNOWN;
    }
    const dd_instant replayed = replica.last_commit;
    if (replica.state != REPLICA_BEHIND || replayed >= window_end)
        return READY;
    dd_hint(err, "later windows stay due until it catches up");
    dd_fail(err, "%s is a standby that is behind: it has replayed %s%s", source->label,
            replayed > 0 ? "only through " : "nothing since it started",
            replayed > 0 ? dd_instant_text(replayed).text : "");
    dd_blame(err, source->label);
    return dd_now() - window_end < PATIENCE_SECONDS * DD_SECOND ? READY_SOON : READY_LATE;
}
