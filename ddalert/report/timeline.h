/* One revision's recorded windows, or its audits, and what became of each. */
#ifndef DDALERT_REPORT_TIMELINE_H
#define DDALERT_REPORT_TIMELINE_H

#include <stdbool.h>

#include "ddalert/report/state.h"
#include "libcommon/time/instant.h"

struct period {
    dd_instant from, to;
};

struct attempt {
    dd_instant slot;
    dd_instant start, end; /* no start is all history; an audit has its slot for both */
    char *why;             /* owned; NULL for one that passed */
    int64_t part;          /* which part of the table an audit is of; 0 for the first, or for all */
    int32_t number;
    enum state state;
};

/* Start it as {0}. The members after `capacity` are set by timeline_settle(). */
struct timeline {
    struct attempt *attempts;
    size_t count, capacity;
    int64_t tally[STATE_COUNT];
    int64_t gap_seconds; /* between windows, and in none */
    struct period first_gap;
    enum state state;
};

void timeline_add(struct timeline *timeline, struct attempt attempt);
/* Leaves one attempt for each slot and part, in the order of time, whatever order they came in. */
void timeline_settle(struct timeline *timeline, bool of_audits);
/* The end of the last window, or the last audit. It must be settled, and not empty. */
dd_instant timeline_end(const struct timeline *timeline);
/* Widens an axis, which starts as DD_NO_INSTANT twice, to take in a settled timeline. */
void timeline_extend(const struct timeline *timeline, struct period *axis);
/* Gives each cell the worst state that touches it, so that no failure is too short to see. */
void timeline_paint(const struct timeline *timeline, struct period axis, enum state *cells,
                    size_t count);
void timeline_free(struct timeline *timeline);

#endif
