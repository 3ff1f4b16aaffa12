/*
 * The rules are those of coverage, in ddtools-backend(5). A slot's highest attempt is the one that
 * counts. A window that did not pass stays unresolved even where passing windows overlap it. An
 * audit covers its whole part of the table, so the latest one speaks for all of that part before
 * it.
 */
#include "ddalert/report/timeline.h"

#include <stdlib.h>
#include <sys/param.h>

#define COMPARE(one, other) (((one) > (other)) - ((one) < (other)))

void timeline_add(struct timeline *timeline, struct attempt attempt)
{
    if (timeline->count == timeline->capacity) {
        timeline->capacity += timeline->capacity / 2 + 4;
        timeline->attempts = dd_resize(timeline->attempts, timeline->capacity, sizeof attempt);
    }
    timeline->attempts[timeline->count++] = attempt;
}

/* A skipped attempt tells nothing, so it comes first. Of two with one number, the worse is last. */
static int by_slot(const void *left, const void *right)
{
    const struct attempt *one = left, *other = right;
    const bool one_ran = one->state != STATE_UNCHECKED, other_ran = other->state != STATE_UNCHECKED;
    if (one->part != other->part)
        return COMPARE(one->part, other->part);
    if (one->slot != other->slot)
        return COMPARE(one->slot, other->slot);
    if (one_ran != other_ran)
        return COMPARE(one_ran, other_ran);
    if (one->number != other->number)
        return COMPARE(one->number, other->number);
    return COMPARE(one->state, other->state);
}

static int by_start(const void *left, const void *right)
{
    const struct attempt *one = left, *other = right;
    if (one->start != other->start)
        return COMPARE(one->start, other->start);
    return COMPARE(one->end, other->end);
}

static void keep_last_attempts(struct timeline *timeline)
{
    size_t kept = 0;
    for (size_t i = 0; i < timeline->count; i++) {
        struct attempt attempt = timeline->attempts[i];
        if (kept && timeline->attempts[kept - 1].slot == attempt.slot &&
            timeline->attempts[kept - 1].part == attempt.part) {
            const struct attempt *earlier = &timeline->attempts[--kept];
            if (attempt.state == STATE_PASSED && earlier->state != STATE_PASSED &&
                earlier->state != STATE_UNCHECKED)
                attempt.state = STATE_HEALED;
            free(earlier->why);
        }
        timeline->attempts[kept++] = attempt;
    }
    timeline->count = kept;
}

/* A pass or an acceptance resolves the audits before it. The last that ran gives the state. */
static enum state settle_part(struct attempt *audits, size_t count)
{
    enum state state = STATE_OUTSIDE, resolution = STATE_OUTSIDE;
    while (count--) {
        struct attempt *audit = &audits[count];
        if (audit->state <= STATE_ACCEPTED)
            resolution = MAX(audit->state, STATE_HEALED);
        else if (audit->state >= STATE_ERROR && resolution != STATE_OUTSIDE)
            audit->state = resolution;
        if (state == STATE_OUTSIDE || state == STATE_UNCHECKED)
            state = audit->state;
    }
    return state;
}

static void settle_audits(struct timeline *timeline)
{
    struct attempt *audits = timeline->attempts;
    for (size_t first = 0, end = 0; first < timeline->count; first = end) {
        while (end < timeline->count && audits[end].part == audits[first].part)
            end++;
        const enum state state = settle_part(audits + first, end - first);
        timeline->state = MAX(timeline->state, state);
    }
    qsort(audits, timeline->count, sizeof *audits, by_start);
}

static void settle_windows(struct timeline *timeline)
{
    qsort(timeline->attempts, timeline->count, sizeof *timeline->attempts, by_start);
    dd_instant reach = timeline->attempts[0].end;
    for (size_t i = 0; i < timeline->count; i++) {
        const struct attempt *window = &timeline->attempts[i];
        if (window->start > reach) {
            if (!timeline->gap_seconds)
                timeline->first_gap = (struct period){.from = reach, .to = window->start};
            timeline->gap_seconds += howmany(window->start - reach, DD_SECOND);
            timeline->state = MAX(timeline->state, STATE_UNCHECKED);
        }
        reach = MAX(reach, window->end);
        timeline->state = MAX(timeline->state, window->state);
    }
}

void timeline_settle(struct timeline *timeline, bool of_audits)
{
    if (!timeline->count)
        return;
    qsort(timeline->attempts, timeline->count, sizeof *timeline->attempts, by_slot);
    keep_last_attempts(timeline);
    if (of_audits)
        settle_audits(timeline);
    else
        settle_windows(timeline);
    for (size_t i = 0; i < timeline->count; i++)
        timeline->tally[timeline->attempts[i].state]++;
}

dd_instant timeline_end(const struct timeline *timeline)
{
    return timeline->attempts[timeline->count - 1].end;
}

void timeline_extend(const struct timeline *timeline, struct period *axis)
{
    for (size_t i = 0; i < timeline->count; i++) {
        const struct attempt *attempt = &timeline->attempts[i];
        const dd_instant start = attempt->start == DD_NO_INSTANT ? attempt->end : attempt->start;
        axis->from = axis->from == DD_NO_INSTANT ? start : MIN(axis->from, start);
        axis->to = MAX(axis->to, attempt->end);
    }
}

struct canvas {
    struct period axis;
    enum state *cells;
    size_t count;
};

static size_t cell_at(const struct canvas *canvas, dd_instant instant)
{
    const struct period axis = canvas->axis;
    if (instant <= axis.from)
        return 0;
    const double share = (double)(instant - axis.from) / (double)(axis.to - axis.from);
    return MIN((size_t)(share * (double)canvas->count), canvas->count - 1);
}

/* Half a second is taken off each end, so that rounding spills into no neighbouring cell. */
static void paint(const struct canvas *canvas, dd_instant start, dd_instant end, enum state state)
{
    const dd_instant margin = start < end - DD_SECOND ? DD_SECOND / 2 : 0;
    size_t first = cell_at(canvas, start + margin), last = cell_at(canvas, end - margin);
    if (canvas->axis.from == canvas->axis.to)
        last = canvas->count - 1;
    for (; first <= last; first++)
        canvas->cells[first] = MAX(canvas->cells[first], state);
}

void timeline_paint(const struct timeline *timeline, struct period axis, enum state *cells,
                    size_t count)
{
    const struct canvas canvas = {.axis = axis, .cells = cells, .count = count};
    for (size_t i = 0; i < count; i++)
        cells[i] = STATE_OUTSIDE;
    dd_instant reach = DD_NO_INSTANT;
    for (size_t i = 0; i < timeline->count; i++) {
        const struct attempt *attempt = &timeline->attempts[i];
        if (timeline->gap_seconds && i && attempt->start > reach)
            paint(&canvas, reach, attempt->start, STATE_UNCHECKED);
        paint(&canvas, attempt->start, attempt->end, attempt->state);
        reach = MAX(reach, attempt->end);
    }
}

void timeline_free(struct timeline *timeline)
{
    for (size_t i = 0; i < timeline->count; i++)
        free(timeline->attempts[i].why);
    free(timeline->attempts);
}
