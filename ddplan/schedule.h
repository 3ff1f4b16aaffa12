/*
 * Which attempts a revision needs, worked out from what the backend knows. Nothing here reads a
 * clock or a database.
 *
 * Every window's slot since the revision's first needs a first attempt, so missed ones are caught
 * up. An audit covers the whole table, so only the latest missed one is due, and it goes on until
 * it has come to every part. A window or a part is due again for one of four reasons: it is an
 * ERROR that has attempts left, a FAIL that awaits its confirmation, a failure within retry_failed,
 * or a PENDING whose allowance has passed.
 */
#ifndef DDPLAN_SCHEDULE_H
#define DDPLAN_SCHEDULE_H

#include <jansson.h>
#include <stddef.h>

#include "ddplan/request.h"
#include "libcommon/time/cron.h"

/* The most windows, and the most parts of one table, that one plan holds for one check. */
enum {
    CATCH_UP_LIMIT = 24
};

/* Slots that have an attempt: those from `first` up to, but without, `end`. */
struct span {
    dd_instant first, end;
};

/* A window's slot that has an attempt, or a part of the audits. */
struct slot {
    dd_instant at; /* of its latest attempt; DD_NO_INSTANT for a part that has none */
    bool audit;
    bool is_due; /* a part that the current audit has not come to */
    bool to_remediate;

    /* These describe its latest attempt. */
    bool running, abandoned, interrupted, passed;
    bool pending;     /* and it proved nothing */
    bool unconfirmed; /* a FAIL that awaits confirmation */
    dd_instant planned_at, ended_at;

    bool retryable;           /* an ERROR with attempts left */
    dd_instant retry_after;   /* once the schedule has fired after this; DD_NO_INSTANT: at once */
    dd_instant failing_since; /* DD_NO_INSTANT unless it is unresolved */
    dd_instant pending_since;
    const json_t *item; /* what it was decoded from */
};

enum trigger {
    TRIGGER_NONE,
    TRIGGER_SCHEDULED,
    TRIGGER_RETRY,
    TRIGGER_MANUAL,
    TRIGGER_REMEDIATION,
};

enum audits {
    AUDITS_OFF,
    AUDITS_AUTO,
    AUDITS_BY_CRON,
};

struct schedule {
    dd_instant now;
    struct dd_cron cron;
    dd_instant current; /* the latest slot at or before now; DD_NO_INSTANT without windows */
    int64_t retry_failed_seconds, confirm_after_seconds, allowance_seconds;
    bool retired;
    struct span *attempted; /* in order */
    size_t span_count;

    enum audits audits;
    dd_instant audit_fire;        /* under AUDITS_BY_CRON, the latest at or before now */
    int64_t audit_period_seconds; /* under AUDITS_AUTO */
    dd_instant audit_slot;        /* of the last audit to begin, or DD_NO_INSTANT */
    struct slot *parts;
    size_t part_count;
};

/* The audit that a plan's parts belong to. */
struct round {
    dd_instant slot;
    bool is_new; /* it makes every part due */
};

/* Fills `due` with the windows' slots to attempt for the first time, oldest first. */
size_t first_attempts(const struct schedule *schedule, dd_instant due[CATCH_UP_LIMIT]);
/* The attempt that is to follow a window's latest, is_due_if_room() aside. */
enum trigger next_attempt(const struct schedule *schedule, enum mode mode, const struct slot *slot);
/* Whether retry_failed or a PENDING makes it due. The caller keeps these within CATCH_UP_LIMIT. */
bool is_due_if_room(const struct schedule *schedule, const struct slot *slot);

struct round audit_round(const struct schedule *schedule, enum mode mode);
/* The attempt that a part needs, and its slot in `at`. */
enum trigger next_part_attempt(const struct schedule *schedule, enum mode mode, struct round round,
                               const struct slot *part, dd_instant *at);

#endif
