/*
 * Lag is a difference that goes away. One audit cannot see that, but two can.
 *
 * An audit leaves a fingerprint of each difference: a salted hash of the key and the target's row,
 * or its absence. The next audit looks for it among its own differences.
 *
 * - If it is there, and the allowance for lag has passed since it was first seen, the copy of that
 *   row has not moved when it should have. That is drift, however fresh the source's row is.
 * - An audit that confirms a FAIL asks whether the first audit's differences went away. If they
 *   did, every row was right at the first audit or has been put right since. A difference that is
 *   new says nothing against that, so it is excused, and left for the next audit to judge.
 *
 * A copy that moves may still be wrong. So each fingerprint has a twin, made from the source's row:
 * while that row stays as it was, its difference is not new, whatever the target did.
 *
 * Nothing here talks to a server or reads a clock.
 */
#ifndef DDPROBE_FINGERPRINTS_H
#define DDPROBE_FINGERPRINTS_H

#include "ddprobe/diff/finding.h"

enum {
    FINGERPRINT_LIMIT = 100000,
    FINGERPRINT_SALT_BYTES = 16,
};

struct fingerprint {
    uint64_t of[DD_SIDES];
    dd_instant behind_since; /* by the backend's clock */
};

struct fingerprint_list {
    struct fingerprint *each;
    size_t count;
    bool complete; /* no difference is left out */
    char *basis;   /* stands for the columns that went into them */
};

/* Start it as {0}. */
struct fingerprints {
    unsigned char salt[FINGERPRINT_SALT_BYTES];
    uint64_t lottery; /* decides which are kept when there are too many */
    dd_instant now, allowance;
    dd_instant confirms;             /* the time of the FAIL to confirm, or DD_NO_INSTANT */
    struct fingerprint_list earlier; /* ordered by the target's */
    uint64_t *earlier_sources;       /* ordered */
    struct fingerprint_list seen;
};

enum recurrence {
    RECURRENCE_NONE,  /* the earlier audit says nothing that changes the finding */
    RECURRENCE_STUCK, /* it is in flight, but its copy has not moved */
    RECURRENCE_NEW,   /* it is drift, but arose after the FAIL that is being confirmed */
};

/* `recalled` is the answer of dd_backend_recall_fingerprints(). */
int fingerprints_open(struct fingerprints *self, const json_t *recalled, int64_t allowance_seconds,
                      struct dd_error *err);
void fingerprints_free(struct fingerprints *self);

/* Takes the fingerprint of a difference that is drift or in flight, and looks it up. */
int fingerprints_see(struct fingerprints *self, const struct difference *difference,
                     enum recurrence *recurrence, struct dd_error *err);
/*
 * What dd_backend_store_fingerprints() takes, but for the run_id. `saw_all` says that every
 * difference was seen, and `now` is the backend's clock once they were.
 */
json_t *fingerprints_close(struct fingerprints *self, bool saw_all, dd_instant now);

#endif
