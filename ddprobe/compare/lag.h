/* The rules that tell lag from drift. They are pure: each judges only what it is shown. */
#ifndef DDPROBE_LAG_H
#define DDPROBE_LAG_H

#include "ddprobe/diff/match.h"

/* The times that excuse a row as in flight. DD_NO_INSTANT excuses nothing. */
struct horizon {
    dd_instant cutoff;   /* a source row stamped from now on belongs to a later window */
    dd_instant replayed; /* a source that is a replica may lack what came after this */
    dd_instant present;  /* a row stamped later than this is simply wrong */
};

#define NO_HORIZON ((struct horizon){DD_NO_INSTANT, DD_NO_INSTANT, DD_NO_INSTANT})

bool key_is_repeated(const struct version version[DD_SIDES]);
bool is_in_flight(const struct version version[DD_SIDES], struct horizon horizon);
/* The kind of drift, for versions that nothing excuses. */
enum finding drift_between(const struct version version[DD_SIDES], bool agrees);

/* What has been seen of one column, and of one suspect, under --settle. Start them as {0}. */
struct settling_column {
    uint64_t first[DD_SIDES];
    bool moved[DD_SIDES];
    bool settled;
};

struct settling {
    struct version first[DD_SIDES]; /* the first that a look-up found */
    bool was_absent[DD_SIDES];
    bool moved[DD_SIDES];
};

/*
 * Takes in one more look at a suspect whose sides still differ, and returns whether it has settled.
 * There is a settling_column for each compared column outside the key.
 */
bool settling_see(struct settling *settling, struct settling_column *columns,
                  const struct pairing *pairing, const struct version fetched[DD_SIDES],
                  const struct match *look);

#endif
