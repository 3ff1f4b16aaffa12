/*
 * What earlier runs add to a comparison that has ended: a stalled copy (stall.h) and stuck rows
 * (fingerprints.h). History can only make a verdict worse.
 */
#ifndef DDPROBE_HISTORY_H
#define DDPROBE_HISTORY_H

#include "ddprobe/compare/compare.h"
#include "ddprobe/history/stall.h"

struct dd_backend;

/* Start it as {0}. */
struct history {
    struct stall stall;
    int64_t stuck;
    double busy_seconds;     /* of the source, for a recorded audit; later ones are spaced by it */
    dd_instant proven_as_of; /* of a PENDING run: when the table was last right; or 0 */
};

/* Whether the job's differences are held against those of earlier runs, if there is a backend. */
bool history_has_fingerprints(const struct dd_job *job);
/*
 * Call it between compare() and comparison_close(). `record` is what the job was decoded from.
 * `backend` is needed if the run keeps its differences.
 */
void history_judge(struct history *history, struct comparison *comparison, const json_t *record,
                   struct dd_backend *backend);
void history_annotate(const struct history *history, json_t *result);

#endif
