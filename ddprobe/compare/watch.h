/* Follows each key that differed when it was fetched, until lag_judge() has a finding for it. */
#ifndef DDPROBE_WATCH_H
#define DDPROBE_WATCH_H

#include "ddprobe/compare/lag.h"
#include "ddprobe/compare/patience.h"
#include "ddprobe/compare/sightings.h"
#include "ddprobe/compare/tally.h"
#include "ddprobe/diff/lookup.h"

/* Set the first six, and leave the rest zero. */
struct watch {
    const struct reader *reader;
    struct tally *tally;
    struct patience *patience;
    struct terms terms;    /* the watch fills in what changes from look to look */
    int64_t undated_limit; /* with more undated rows than this, all of them are drift */
    bool is_last;          /* no other search of this table will follow */

    struct noted_keys suspects; /* to be looked up */
    struct noted_keys vanished; /* to be recounted */
    struct sightings sightings;
    bool may_be_cured; /* a tolerance might excuse some suspect, which only its values can tell */
    int64_t watches;   /* so far */
};

/* These return -1 on failure, and TALLY_FULL once the limit is exceeded. */

/* A match_visitor for fetched rows. */
int watch_take(void *context, const struct match *match, struct dd_error *err);
/* Watches the suspects so far, if judging them could spare the rest of the search much work. */
int watch_if_crowded(struct watch *watch, struct dd_error *err);
/* Watches all that are left, once every round has been fetched. */
int watch_to_the_end(struct watch *watch, struct region *regions, struct dd_error *err);
void watch_free(struct watch *watch);

#endif
