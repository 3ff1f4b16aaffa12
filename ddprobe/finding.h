/* What the search finds: each key whose rows differ, and how many there were of each kind. */
#ifndef DDPROBE_FINDING_H
#define DDPROBE_FINDING_H

#include "ddprobe/columns/pairing.h"

enum finding {
    FOUND_MISSING,
    FOUND_EXTRA,
    FOUND_CHANGED,
    FOUND_DUPLICATE,
    FOUND_IN_FLIGHT,
    FOUND_RECONCILED,
    FINDING_COUNT,
};

extern const char *const finding_names[FINDING_COUNT];

struct findings {
    int64_t found[FINDING_COUNT];
    int64_t fetched[DD_SIDES];
    bool truncated; /* there is more drift than the limit let through */
};

/* One key that differs. All of it is borrowed for the call. */
struct difference {
    enum finding finding;
    const struct pairing *pairing;
    const char *key;          /* see key_split() */
    const bool *changed;      /* for each compared column */
    json_t *values[DD_SIDES]; /* by column, if asked for; NULL where there is no row */
};

/* Hears of each difference. The search itself never prints. */
struct listener {
    int (*hear)(void *context, const struct difference *difference, struct dd_error *err);
    void *context;
    bool values;
};

bool finding_is_lag(enum finding finding);
int64_t findings_drift(const struct findings *findings);

#endif
