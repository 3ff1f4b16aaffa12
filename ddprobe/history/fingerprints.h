/*
 * Lag is a difference that goes away. A loader that works in batches is too slow for one run to see
 * that, but two runs can: the ledger is the same watch, made longer.
 *
 * A run leaves a fingerprint of each difference: salted hashes of its key and of each side's
 * version. The next run of that window or audit holds its own pending rows against them.
 *
 * - If the copy has not moved, and its allowance has passed, the row is drift, however fresh the
 *   source's stamp is.
 * - If the copy now holds what the source held then, or the row no longer differs, it has caught
 *   up. Once every undated row of a run has, the table is proven as of that run.
 * - If the copy has moved and still differs, a row that no stamp explained stays undated.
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

/* The backend stores these members in this order. Times are by its clock. */
struct fingerprint {
    uint64_t version[DD_SIDES];
    dd_instant unmoved_since;
    uint64_t key;        /* 0 for a row that was merely late */
    dd_instant right_at; /* the start of the last run at which an undated row was right; or 0 */
};

struct fingerprint_list {
    struct fingerprint *each;
    size_t count;
    bool complete; /* no difference is left out */
    char *basis;   /* stands for the columns that went into them */
};

/* Set the first two, and leave the rest zero. */
struct fingerprints {
    dd_instant allowance;
    bool key_is_row; /* so a row that no longer differs may only have changed into another */

    unsigned char salt[FINGERPRINT_SALT_BYTES];
    uint64_t lottery;                /* decides which are kept when there are too many */
    dd_instant now;                  /* when this run began */
    dd_instant pending_as_of;        /* when the earlier one did, if that is PENDING; else 0 */
    struct fingerprint_list earlier; /* ordered by the target's version */
    struct fingerprint *earlier_by_key;
    struct fingerprint_list seen;
    dd_instant proven_as_of; /* the least `right_at` of the undated rows seen */
};

/* `recalled` is the answer of dd_backend_recall_fingerprints(). */
int fingerprints_open(struct fingerprints *self, const json_t *recalled, struct dd_error *err);
void fingerprints_free(struct fingerprints *self);

/* Takes a difference's fingerprint, and gives the finding that it has in the light of the past. */
int fingerprints_see(struct fingerprints *self, const struct difference *difference,
                     enum finding *finding, struct dd_error *err);
/*
 * What dd_backend_store_fingerprints() takes, but for the run_id. `saw_all` says that every
 * difference was seen, and `now` is the backend's clock once they were.
 */
json_t *fingerprints_close(struct fingerprints *self, bool saw_all, dd_instant now);

#endif
