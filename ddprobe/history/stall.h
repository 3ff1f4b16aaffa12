/*
 * A copy that has stopped can pass every window. If each source row is updated more often than the
 * allowance for lag, it is always past the cutoff, and both sides of every window are empty.
 *
 * So each recorded run notes both sides' newest timestamps, and ddplan gives a later job the
 * `source_seen`: a time that was seen on the source, and that its cutoff has passed. A change with
 * that stamp existed, and has had its allowance. If the target has nothing as new, it is stalled.
 * That holds only while the source itself has something as new, since the row may have been
 * deleted.
 *
 * The timestamps are read from the window's start on, which spares the partitions of the past.
 * Without an index that would be a pass over the table, so such a side is asked only when the
 * window has not itself shown the copy to be moving.
 *
 * The source's newest timestamp also tells ddplan how far the next window must reach back.
 */
#ifndef DDPROBE_STALL_H
#define DDPROBE_STALL_H

#include "ddprobe/compare/verdict.h"
#include "ddprobe/scan/scope.h"

/* Each time is DD_NO_INSTANT where it is not known. */
struct stall {
    bool is_recorded;
    dd_instant source_seen, source_first_seen, target_seen; /* these two lines are the job's */
    dd_instant planned_at, window_start, last_stamp;
    dd_instant newest[DD_SIDES];
    bool has_reached;       /* source_seen needs no more watching */
    int64_t behind_seconds; /* 0 unless the run fails, and the copy is behind */
};

int stall_decode(struct stall *stall, const json_t *record, struct dd_error *err);
/*
 * For a run whose checks are decided. It fails the verdict if the copy is stalled, and gives any
 * FAIL whose copy is behind its headline. An error means that a stall could not be ruled out.
 */
int stall_judge(struct stall *stall, const struct scope *scope,
                struct dd_session *const sessions[DD_SIDES], struct verdict *verdict,
                struct dd_error *err);
void stall_annotate(const struct stall *stall, json_t *result);

#endif
