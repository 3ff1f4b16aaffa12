/* A job is a definition with a window, and an identity if it may be recorded. */
#ifndef DD_JOB_H
#define DD_JOB_H

#include "libcommon/record/definition.h"
#include "libcommon/record/part.h"
#include "libcommon/time/instant.h"

struct dd_job {
    struct dd_definition definition;
    const char *run_id; /* NULL: cannot be recorded */
    /* DD_NO_INSTANT when absent or null. No start is all history; no end is the whole table. */
    dd_instant window_start, window_end;
    dd_instant last_stamp; /* the window reaches back to this, if it is before its start */
    bool audit;            /* planned by ddplan over the whole table, so it has no window */
    /* What a replica must have replayed for a recorded run to count; else DD_NO_INSTANT. */
    dd_instant due_through;
    bool is_for_part; /* it compares one part, which starts where `part` does and ends no later */
    struct dd_part part;
};

/* Decodes a definition, job or result record, borrowing from it. Errors name the check. */
int dd_job_decode(const json_t *record, struct dd_job *job, struct dd_error *err);
/* Whether the record is for the table "*", and not yet for one of the tables that it stands for. */
bool dd_is_for_many_tables(const json_t *record);
/* How long a change may take to reach the copy: the greater of the grace and the window's end. */
int64_t dd_lag_allowance(const struct dd_definition *definition);
/* False under strict or an explicit settle, where a difference must be seen to catch up. */
bool dd_rows_may_be_pending(const struct dd_definition *definition);
/* Whether the window of a job or result reaches into that of the slot before, or the slot after. */
bool dd_windows_overlap(const json_t *record);
/* The time at `key`, or DD_NO_INSTANT when it is absent or null. */
int dd_record_instant(const json_t *record, const char *key, dd_instant *instant,
                      struct dd_error *err);

#endif
