#include "ddprobe/compare/lag.h"

/* The present runs a minute ahead of the clock, for servers whose clocks do. */
#define RECENT (120 * DD_SECOND)
#define DAY (86400 * DD_SECOND)

bool lag_lost_rows(const struct evidence *row, enum dd_side side)
{
    return row->latest[side].rows < row->fetched[side].rows;
}

bool lag_is_recent(dd_instant stamp, const struct terms *terms)
{
    return stamp >= terms->present - RECENT && stamp < terms->present;
}

/* Whether the source is a replica that may lack what the target shows, even an absence. */
static bool source_may_lag(const struct version *target, const struct terms *terms)
{
    if (terms->source_through == DD_NO_INSTANT)
        return false;
    /* A column may have dropped the fraction, so a stamp stands for its whole second. */
    return target->time == DD_NO_INSTANT || target->time + DD_SECOND > terms->source_through;
}

static bool is_in_future(const struct version version[DD_SIDES], const struct terms *terms)
{
    return version[DD_SOURCE].time >= terms->present || version[DD_TARGET].time >= terms->present;
}

static bool is_in_flight(const struct version version[DD_SIDES], const struct terms *terms)
{
    const struct version *source = &version[DD_SOURCE], *target = &version[DD_TARGET];
    if (terms->pending_from == DD_NO_INSTANT || is_in_future(version, terms))
        return false;
    if (source->time >= terms->pending_from)
        return true;
    return (!source->rows || source_may_lag(target, terms)) && target->time >= terms->pending_from;
}

/*
 * A stamp explains a difference by saying that the copy is older. It cannot once the copy bears the
 * source's very stamp, or has kept moving until it passed the first that the source showed. A bare
 * date is too coarse to tell.
 */
static bool belies_its_stamp(const struct evidence *row, const struct terms *terms)
{
    const dd_instant first = row->fetched[DD_SOURCE].time;
    const dd_instant source = row->latest[DD_SOURCE].time, target = row->latest[DD_TARGET].time;
    if (source == DD_NO_INSTANT || target == DD_NO_INSTANT || target % DAY == 0)
        return false;
    return target == source || (first != DD_NO_INSTANT && target > first &&
                                row->changed_at[DD_TARGET] >= terms->lately);
}

/* A bare date may stand for the last moment of its day. */
static bool tells_age(dd_instant stamp, const struct terms *terms)
{
    if (stamp == DD_NO_INSTANT || stamp < terms->dated_from)
        return false;
    return stamp % DAY != 0 || stamp + DAY <= terms->pending_from;
}

static struct fate found(enum finding finding, const struct version *by)
{
    return (struct fate){.next = FATE_FOUND, .finding = finding, .by = by};
}

struct fate lag_judge(const struct evidence *row, const struct terms *terms)
{
    const struct version *seen = row->latest;
    if (!terms->key_is_row && (seen[DD_SOURCE].rows > 1 || seen[DD_TARGET].rows > 1))
        return found(finding_as_drift(seen), seen);

    /* Caught up: both sides were seen to hold the same row. */
    if (row->met)
        return found(FOUND_RECONCILED, seen);

    /*
     * Every other excuse could rest on a look-up that missed a row, so then a recount must bear
     * that out. If it does not, only what the fetch saw can be believed.
     */
    const bool is_kept = terms->keeps_extra_rows && !seen[DD_SOURCE].rows;
    const bool has_excuse = row->agrees || is_kept || is_in_flight(seen, terms);
    const bool lost_rows = lag_lost_rows(row, DD_SOURCE) || lag_lost_rows(row, DD_TARGET);
    if (has_excuse && lost_rows && row->recount == RECOUNT_NOT_MADE)
        return (struct fate){.next = FATE_RECOUNT};
    if (has_excuse && lost_rows && row->recount == RECOUNT_DISAGREES)
        seen = row->fetched;
    else if (row->agrees)
        return found(FOUND_RECONCILED, seen);
    else if (is_kept)
        return found(FOUND_KEPT, seen);

    /*
     * Pending: the user put the row outside this run. No later run owns a row that is always being
     * updated, so a recorded audit still watches it if the copy is close enough to be seen.
     */
    const bool is_pending = is_in_flight(seen, terms);
    const bool is_audited = terms->has_ledger && terms->is_audit;
    const bool is_doubted = is_audited && belies_its_stamp(row, terms);
    const bool is_close = is_audited && lag_is_recent(seen[DD_TARGET].time, terms);
    if (terms->watching && (!is_pending || is_doubted || is_close))
        return (struct fate){.next = FATE_LOOK_AGAIN};
    if (is_pending)
        return found(is_doubted ? FOUND_UNDATED : FOUND_IN_FLIGHT, seen);

    /* The watch is over, and the row has shown no excuse. */
    const bool may_be_ahead = source_may_lag(&seen[DD_TARGET], terms);
    const bool has_no_date = !tells_age(seen[DD_SOURCE].time, terms) || may_be_ahead;
    if (terms->has_ledger && has_no_date && !is_in_future(seen, terms))
        return found(FOUND_UNDATED, seen);

    const bool keeps_changing =
        row->changed_at[DD_SOURCE] >= terms->lately && row->changed_at[DD_TARGET] >= terms->lately;
    if (keeps_changing || may_be_ahead)
        return found(FOUND_UNPROVEN, seen);
    return found(finding_as_drift(seen), seen);
}
