/*
 * Which attempts a revision needs, worked out from what the backend knows. Nothing here reads a
 * clock or a database.
 *
 * Every window's slot since the revision's first needs a first attempt, so missed ones are caught
 * up. An audit covers the whole table, so only the latest missed one is due. A failure is due
 * again for one of three reasons: it is an ERROR that has attempts left, it is a FAIL that awaits
 * its confirmation, or it is within retry_failed.
 */
#ifndef DDPLAN_SCHEDULE_H
#define DDPLAN_SCHEDULE_H

#include <stddef.h>

#include "ddplan/request.h"
#include "libcommon/time/cron.h"

/* The most first attempts and retry_failed retries that one plan holds for one check. */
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
    bool audit;
    bool running, abandoned; /* its latest attempt */
    bool to_remediate;
    bool retryable;           /* an ERROR with attempts left */
    dd_instant retry_after;   /* once the schedule has fired after this; DD_NO_INSTANT: at once */
    bool unconfirmed;         /* its latest attempt is a FAIL that awaits confirmation */
    dd_instant failing_since; /* DD_NO_INSTANT unless it is unresolved */
    dd_instant planned_at, ended_at; /* of its latest attempt */
};

enum trigger {
    TRIGGER_NONE,
    TRIGGER_SCHEDULED,
    TRIGGER_RETRY,
    TRIGGER_MANUAL,
    TRIGGER_REMEDIATION,
};

struct schedule {
    dd_instant now;
    struct dd_cron cron;
    /* The latest slots at or before now; DD_NO_INSTANT where the check has no such schedule. */
    dd_instant current, current_audit;
    int64_t retry_failed_seconds, confirm_after_seconds;
    bool retired;
    struct span *attempted; /* in order */
    size_t span_count;
};

/* Fills `due` with the windows' slots to attempt for the first time, oldest first. */
size_t first_attempts(const struct schedule *schedule, enum mode mode,
                      dd_instant due[CATCH_UP_LIMIT]);
/* The attempt that is to follow a window's latest, retry_failed aside. */
enum trigger next_attempt(const struct schedule *schedule, enum mode mode, const struct slot *slot);
/* Whether retry_failed makes it due. The caller keeps these within CATCH_UP_LIMIT. */
bool is_due_by_retry_failed(const struct schedule *schedule, const struct slot *slot);
/* The audit that is due, and its slot in `at`. `latest` is NULL if there has been none. */
enum trigger next_audit(const struct schedule *schedule, enum mode mode, const struct slot *latest,
                        dd_instant *at);

#endif
