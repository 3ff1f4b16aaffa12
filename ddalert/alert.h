/* What a record has to tell people. */
#ifndef DDALERT_ALERT_H
#define DDALERT_ALERT_H

#include <jansson.h>
#include <stdbool.h>

#include "libcommon/core/buf.h"
#include "libcommon/record/record.h"
#include "libcommon/time/instant.h"

enum {
    ALERT_FIELD_LIMIT = 3000 /* the most bytes of one name or message that are ever sent */
};

enum alert_kind {
    ALERT_NONE,
    ALERT_FAILURE,  /* a result that is a FAIL or an ERROR, or a gate that closed */
    ALERT_ERROR,    /* a program failed */
    ALERT_RECOVERY, /* what had failed has passed, or was accepted */
};

/* What the backend said, if it said anything. */
enum told {
    TOLD_NOTHING,
    TOLD_NO,
    TOLD_YES,
};

/* Pointers are borrowed from the record, and NULL where it has no such field. */
struct alert {
    enum alert_kind kind;
    enum dd_status status;
    const char *subject; /* the check, or the program that failed; never NULL */
    const char *tap_id, *run_id, *trigger, *reason, *hint;
    const char *outage; /* the connection that was lost or could not be made */
    const char *table;  /* which one, if the check is of every table */
    dd_instant window_start, window_end;
    const json_t *results, *rows, *coverage;
    const json_t *notes; /* printed, and never sent, since one may quote a value */
    const json_t *group; /* for one alert that stands for many; see group.h */
    int64_t attempt, behind_seconds;
    bool is_audit, is_part, is_accepted, is_gate;
    enum told was_failing; /* the check, before this record */
    enum told tap_failing; /* any other check of its tap */
    bool overlaps;         /* a neighbouring window covers some of the same rows */
    bool is_repeat;        /* a retry that failed as the attempt before it did */
    bool is_unconfirmed, is_inspection, is_usage; /* printed, and never sent */
    dd_instant raised_at;
    bool is_late; /* it has waited in the spool */
};

/* Never fails: a damaged record must still raise what alarm it can. */
struct alert alert_decode(const json_t *record);
/* The end of an outage. It borrows the name. */
struct alert alert_of_reached(const char *connection);

/* A new object with all that may be sent or spooled, which is never a row's key or value. */
json_t *alert_save(const struct alert *alert);
struct alert alert_restore(const json_t *saved);

/* Whether the result was stored, and left its check's coverage blocked. */
bool alert_is_blocked(const struct alert *alert);
/* The same for every attempt at one window, so that a recovery can close the incident. */
void alert_incident(struct dd_buf *out, const struct alert *alert);
/*
 * Splits `reason`, which may be NULL, into what was found and the rest. What was found is that the
 * copy is behind, and which rows differ. It is told first, since the total that tripped can
 * mislead: a lost update moves a row out of its window, and so shows up as a wrong row_count.
 */
void alert_split_reason(const struct alert *alert, const char *reason, struct dd_buf *found,
                        struct dd_buf *rest);

#endif
