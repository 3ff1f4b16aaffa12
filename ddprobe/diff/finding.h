/* What is found of each key whose rows differ, and the counts that a verdict rests on. */
#ifndef DDPROBE_FINDING_H
#define DDPROBE_FINDING_H

#include "ddprobe/columns/pairing.h"
#include "libcommon/time/instant.h"

enum finding {
    FOUND_MISSING, /* the first four are drift */
    FOUND_EXTRA,
    FOUND_CHANGED,
    FOUND_DUPLICATE,
    FOUND_UNPROVEN,   /* neither drift nor lag could be shown */
    FOUND_UNDATED,    /* pending, with no stamp to show for it; a later run must decide */
    FOUND_IN_FLIGHT,  /* pending, since its stamp puts it outside this run */
    FOUND_RECONCILED, /* caught up */
    FOUND_KEPT,       /* only the target has it, and the user tolerates that */
    FINDING_COUNT,
};

extern const char *const finding_names[FINDING_COUNT];

struct findings {
    int64_t buckets;      /* that the scan could not prove equal */
    int64_t buckets_read; /* of those, how many were read again with every row accounted for */
    int64_t suspects;     /* keys that differed when they were fetched */
    int64_t found[FINDING_COUNT]; /* suspects that were judged; any others are unexplained */
    int64_t tolerated;            /* rows that differ, but by no more than their rules allow */
    int64_t fetched[DD_SIDES];
    dd_instant oldest_excused; /* the earliest stamp on an excused row's copy, or DD_NO_INSTANT */
    bool truncated;            /* the limit ended the search */
    unsigned uncured;  /* the tolerances that some of the drift would outlast; see cures.h */
    bool cures_unsure; /* some of the drift was not tried with them */
};

#define NO_FINDINGS ((struct findings){.oldest_excused = DD_NO_INSTANT})

/* What one side showed under one key at one time. */
struct version {
    int64_t rows;
    uint64_t digest; /* of the columns outside the key, over all of those rows; 0 for none */
    dd_instant time; /* the row's timestamp, or DD_NO_INSTANT */
};

/* One key that differs, as it was last seen. All of it is borrowed for the call. */
struct difference {
    enum finding finding;
    const struct pairing *pairing;
    const char *key;     /* see key_split(), which may give a long part cut short */
    const bool *changed; /* for each compared column */
    unsigned cures;      /* the tolerances under which a changed row would agree; see cures.h */
    struct version version[DD_SIDES];
    /* If asked for, the wire text of each compared column. NULL where no row was to be had. */
    const char *const *values[DD_SIDES];
};

struct reader;

/* Hears of each difference that is drift or unproven. The search itself never prints. */
struct listener {
    int (*hear)(void *context, const struct difference *difference, struct dd_error *err);
    /* If set, it is called after the search, while the tables can still be read. */
    int (*finish)(void *context, const struct reader *reader, struct dd_error *err);
    void *context;
    bool values;
    bool whole_values; /* else each is cut to a little more than can be displayed */
};

/* A new array of the key's parts, as a record shows them. */
json_t *difference_key(const struct difference *difference);

bool finding_is_drift(enum finding finding);
/* The kind of drift, for versions that nothing excuses. */
enum finding finding_as_drift(const struct version version[DD_SIDES]);
int64_t findings_drift(const struct findings *findings);
/* Whether every bucket was read in full, and every suspect in them was judged. */
bool findings_are_complete(const struct findings *findings);

#endif
