/* Follows each key that differed when it was fetched, until it is drift or has an excuse. */
#ifndef DDPROBE_SUSPECTS_H
#define DDPROBE_SUSPECTS_H

#include "ddprobe/compare/lag.h"
#include "ddprobe/compare/search.h"
#include "ddprobe/diff/lookup.h"
#include "ddprobe/scan/keytable.h"

/* The note that is kept with a suspect's key. */
struct suspect {
    struct version fetched[DD_SIDES], last[DD_SIDES];
    struct mismatch *mismatch[DD_SIDES];
    bool counted_gone[DD_SIDES]; /* its rows have been taken off the mismatch's allowance */
    enum finding excuse;         /* that is doubted */
    dd_instant copy_time;        /* the first stamp that was seen on the target's row */
    double expiry;               /* of its wait under --settle; 0 before its first look-up */
    struct settling settling;
    struct settling_column columns[]; /* only under --settle */
};

struct suspects {
    struct search *search;
    const struct scope *scope;
    struct reader looker; /* the search's reader, with the digests that look-ups need */
    size_t note_size, value_limit;
    double settle_seconds;

    struct noted_keys due;     /* for a look-up */
    struct noted_keys waiting; /* for the copy to catch up */
    struct noted_keys doubted; /* their excuse rests on a row that was not found */

    struct horizon horizon; /* as of the latest look-up, which began at `looked_at` */
    double looked_at, look_seconds;
    double first_expiry, last_expiry; /* of the waits under --settle */
    double pause;                     /* the latest between two polls */
    int64_t rechecks_left;
    int confirmations_left;
    bool asks_replica;
    bool copy_is_live;       /* some suspect has been seen to catch up */
    bool may_repeat;         /* a key can turn up in two rounds */
    struct key_table judged; /* the keys that are not to be counted again then */
};

struct suspects suspects_make(struct search *search);
void suspects_free(struct suspects *suspects);

/* Whether its latest look-up found fewer rows on that side than the fetch did. */
bool suspect_lost_rows(const struct suspect *suspect, enum dd_side side);

/* These return -1 on failure, and 1 once the limit is exceeded. */

/* A match_visitor for fetched rows. */
int suspects_take(void *context, const struct match *match, struct dd_error *err);
int suspects_look_up_due(struct suspects *suspects, struct dd_error *err);
/* Looks up all that are waiting. */
int suspects_look_again(struct suspects *suspects, struct dd_error *err);
/* Adds the suspect, which is the match's note, to one of the lists. */
int suspects_put(const struct suspects *suspects, struct noted_keys *list,
                 const struct match *match, struct dd_error *err);
/* Gives the suspect its finding for good. `match` is how it was last seen. */
int suspects_judge(struct suspects *suspects, const struct match *match, enum finding finding,
                   struct dd_error *err);

#endif
