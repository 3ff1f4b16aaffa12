/* Follows each key that differed when it was fetched, until it is drift or has an excuse. */
#ifndef DDPROBE_SUSPECTS_H
#define DDPROBE_SUSPECTS_H

#include "ddprobe/diff/keytable.h"
#include "ddprobe/diff/lag.h"
#include "ddprobe/diff/lookup.h"
#include "ddprobe/diff/search.h"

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

/* These return -1 on failure, and 1 once the limit is exceeded. */

/* A match_visitor for fetched rows. */
int suspects_take(void *context, const struct match *match, struct dd_error *err);
/* Looks up those that are left of a round. */
int suspects_end_round(struct suspects *suspects, struct dd_error *err);
/* Waits for the copy as the options say, and judges all that can be judged. */
int suspects_finish(struct suspects *suspects, struct region *regions, struct dd_error *err);

#endif
