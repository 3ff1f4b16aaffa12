/* A source that is a standby cannot vouch for a window that it has not replayed. */
#ifndef DDPROBE_STANDBY_H
#define DDPROBE_STANDBY_H

#include "libcommon/connector/session.h"
#include "libcommon/time/instant.h"

enum readiness {
    READINESS_UNKNOWN = -1, /* the question failed */
    READY,
    READY_SOON, /* it is behind, but the window has only just ended */
    READY_LATE,
};

/* For any answer but READY, `err` says why. */
enum readiness standby_readiness(struct dd_session *source, dd_instant window_end,
                                 struct dd_error *err);

#endif
