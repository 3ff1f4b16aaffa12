/* The one rule that tells lag from drift; compare.c says why it is sound. It is pure. */
#ifndef DDPROBE_LAG_H
#define DDPROBE_LAG_H

#include "ddprobe/diff/finding.h"

/* What came of reading a bucket again, after a look-up found fewer rows than the fetch had. */
enum recount {
    RECOUNT_NOT_MADE,
    RECOUNT_BEARS_OUT,
    RECOUNT_DISAGREES,
};

/* All that has been seen of one key since the scan began. */
struct evidence {
    struct version fetched[DD_SIDES], latest[DD_SIDES];
    bool agrees; /* the latest versions are equal, or both absent */
    bool met;    /* each side was seen to hold a row that the other was, at whatever moments */
    enum recount recount;
    double changed_at[DD_SIDES]; /* by dd_clock(), when that side last changed; or 0 */
};

/* What holds for every key at the moment of judging. A time that is not set is DD_NO_INSTANT. */
struct terms {
    dd_instant pending_from;   /* a row stamped since then is outside this run */
    dd_instant dated_from;     /* an earlier stamp is in local time, or otherwise no guide */
    dd_instant present;        /* a row stamped later than this is simply wrong */
    dd_instant source_through; /* set if the source is a replica that lacks what came later */
    bool key_is_row;           /* the table has no key, so rows may well be repeated */
    bool keeps_extra_rows;     /* --tolerate extra-rows */
    bool has_ledger;           /* a later run will look at undated rows again */
    bool is_audit;
    bool watching; /* there will be another look */
    double lately; /* a side that has changed since then keeps changing; INFINITY without a watch */
};

/* A finding, or else what must be done to reach one. */
struct fate {
    enum {
        FATE_FOUND,
        FATE_LOOK_AGAIN,
        FATE_RECOUNT,
    } next;
    enum finding finding;
    const struct version *by; /* the evidence's pair of versions that the finding speaks of */
};

struct fate lag_judge(const struct evidence *row, const struct terms *terms);

/* Whether the latest look-up found fewer rows on that side than the fetch did. */
bool lag_lost_rows(const struct evidence *row, enum dd_side side);
/* Whether the stamp is from the last minute, so that its change may well be on its way. */
bool lag_is_recent(dd_instant stamp, const struct terms *terms);

#endif
