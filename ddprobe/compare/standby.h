/* A source that is a replica cannot vouch for a window that it has not replayed. */
#ifndef DDPROBE_STANDBY_H
#define DDPROBE_STANDBY_H

#include "ddprobe/compare/compare.h"

enum readiness {
    READINESS_UNKNOWN = -1, /* the question failed */
    READY,
    READY_SOON, /* it is behind, but the window has only just ended */
    READY_LATE,
};

/* What is remembered of the sources from job to job. Start it as {0}. */
struct standbys {
    json_t *positions; /* by source: what its primary said, and when */
    json_t *reported;  /* the sources that were late */
    char *note;        /* for the result, if the last job was READY without evidence; else NULL */
};

/* Whether the run's source may earn a recorded PASS. For any answer but READY, `err` says why. */
enum readiness standby_readiness(struct standbys *standbys, const struct run *run,
                                 struct dd_error *err);
/* True only the first time that it is called for this source. */
bool standby_first_report(struct standbys *standbys, const char *source);
/* Adds the note, if there is one, to a result record. */
void standby_annotate(const struct standbys *standbys, json_t *result);
void standbys_free(struct standbys *standbys);

#endif
