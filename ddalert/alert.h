/* What a record has to tell people, decoded. */
#ifndef DDALERT_ALERT_H
#define DDALERT_ALERT_H

#include <jansson.h>
#include <stdbool.h>

#include "libcommon/record/record.h"
#include "libcommon/time/instant.h"

enum alert_kind {
    ALERT_NONE,
    ALERT_RESULT,   /* a FAIL or an ERROR */
    ALERT_ERROR,    /* a program failed */
    ALERT_RECOVERY, /* a retry or remediation passed */
};

/* Pointers are borrowed from the record, and NULL where it has no such field. */
struct alert {
    enum alert_kind kind;
    enum dd_status status;
    const char *subject; /* the check, or the program that failed; never NULL */
    const char *tap_id, *run_id, *trigger, *reason, *hint;
    const char *outage; /* the connection that was lost or could not be made */
    dd_instant window_start, window_end;
    const json_t *results, *rows, *coverage;
    int64_t attempt;
    bool is_repeat; /* a retry that failed as the attempt before it did */
};

/* Never fails: a damaged record must still raise what alarm it can. */
struct alert alert_decode(const json_t *record);

#endif
