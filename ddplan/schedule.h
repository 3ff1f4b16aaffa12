/* Which attempts a revision needs, worked out from what the backend knows. Pure. */
#ifndef DDPLAN_SCHEDULE_H
#define DDPLAN_SCHEDULE_H

#include <stddef.h>

#include "ddplan/request.h"
#include "libcommon/time/cron.h"

enum {
    CATCH_UP_LIMIT = 24
};

/* Slots that have an attempt: those from `first` up to, but without, `end`. */
struct span {
    dd_instant first, end;
};

/* A slot that has an attempt. */
struct slot {
    dd_instant at;
    bool running, abandoned; /* its latest attempt */
    bool unresolved;
    bool retryable;
    dd_instant retry_after; /* DD_NO_INSTANT: at once */
};

enum trigger {
    TRIGGER_NONE,
    TRIGGER_SCHEDULED,
    TRIGGER_RETRY,
    TRIGGER_MANUAL,
    TRIGGER_REMEDIATION,
};

struct schedule {
    struct dd_cron cron;
    dd_instant current; /* the latest slot at or before now */
    bool retired;
    struct span *attempted; /* in order */
    size_t span_count;
};

/* Fills `due` with the slots to attempt for the first time, oldest first, and counts them. */
size_t first_attempts(const struct schedule *schedule, enum mode mode,
                      dd_instant due[CATCH_UP_LIMIT]);
/* The attempt that is to follow a slot's latest. */
enum trigger next_attempt(const struct schedule *schedule, enum mode mode, const struct slot *slot);

#endif
