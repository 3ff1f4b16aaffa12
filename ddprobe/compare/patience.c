/*
 * A copy that is behind can be told from one that is wrong only by waiting, and a person who has
 * broken a quiet table should not have to. So a watch lasts up to a minute, but ends after a second
 * with no sign of life.
 *
 * A row that is updated without pause has caught up only when the target shows a version that the
 * source was seen to hold. The more versions are seen, the sooner that is, so looks follow each
 * other closely while anything changes. The servers still rest at least as long as they work.
 */
#include "ddprobe/compare/patience.h"

#include <math.h>

#include "ddprobe/compare/replica.h"
#include "ddprobe/diff/regions.h"
#include "ddprobe/scan/reader.h"

#define WATCH_SECONDS 60.0
#define QUIET_SECONDS 1.0
#define SHORTEST_PAUSE 0.01
#define LONGEST_PAUSE 0.25

static struct dd_session *session_of(const struct patience *patience, enum dd_side side)
{
    return patience->reader->connections->each[side].session;
}

/* To read a file is to keep its writers out. */
static bool reads_a_file(const struct patience *patience)
{
    return session_of(patience, DD_SOURCE)->connector->exclusive ||
           session_of(patience, DD_TARGET)->connector->exclusive;
}

struct patience patience_make(const struct reader *reader)
{
    const struct dd_definition *definition = reader->scope->definition;
    struct patience patience = {.reader = reader, .source_through = DD_NO_INSTANT};
    if (definition->strict)
        return patience;
    if (definition->settle_seconds > 0) {
        patience.seconds = (double)definition->settle_seconds;
    } else if (definition->recheck_rounds) {
        patience.seconds =
            (double)definition->recheck_delay_seconds * (double)definition->recheck_rounds;
    } else if (definition->settle_seconds < 0 && !reads_a_file(&patience) &&
               !scope_bills_scans(reader->scope)) {
        patience.seconds = WATCH_SECONDS;
        patience.needs_signs = true;
    }
    return patience;
}

int patience_begin(struct patience *patience, struct dd_error *err)
{
    struct replica source;
    if (replica_look(session_of(patience, DD_SOURCE), &source, err))
        return -1;
    patience->source_through =
        source.state == REPLICA_BEHIND ? source.replayed_through : DD_NO_INSTANT;
    patience->looked_at = patience->last_sign = dd_clock();
    patience->deadline = patience->looked_at + patience->seconds;
    patience->looks = 0;
    patience->pause = 0;
    return 0;
}

void patience_saw(struct patience *patience, enum sign sign)
{
    patience->saw_life = true;
    patience->last_sign = dd_clock();
    patience->saw_change |= sign != SIGN_RECENT_STAMP;
}

/* When the watch will end, if no more life is seen. */
static double end_of(const struct patience *patience)
{
    if (patience->needs_signs)
        return fmin(patience->deadline, patience->last_sign + QUIET_SECONDS);
    return patience->deadline;
}

bool patience_is_over(const struct patience *patience)
{
    return patience->looked_at >= end_of(patience);
}

static double next_pause(const struct patience *patience, bool cheap)
{
    const double work = dd_clock() - patience->looked_at;
    if (scope_bills_scans(patience->reader->scope))
        return patience->looks > 1 ? INFINITY : patience->seconds / 4;
    if (reads_a_file(patience))
        return fmax(QUIET_SECONDS, 10 * work);
    if (patience->saw_change)
        return fmax(SHORTEST_PAUSE, cheap ? work : 3 * work);
    if (cheap)
        return fmax(fmin(2 * patience->pause + SHORTEST_PAUSE, LONGEST_PAUSE), work);
    return fmax(fmax(2 * patience->pause, QUIET_SECONDS), 10 * work);
}

int patience_wait(struct patience *patience, bool cheap, struct dd_error *err)
{
    patience->looks++;
    patience->pause = next_pause(patience, cheap);
    patience->saw_change = false;
    const double until = fmin(dd_clock() + patience->pause, end_of(patience));
    if (reader_pause(patience->reader, fmax(until - dd_clock(), 0), err))
        return -1;
    patience->looked_at = fmax(dd_clock(), until);
    return 0;
}

double patience_lately(const struct patience *patience)
{
    if (patience->seconds == 0 || patience->looked_at < patience->deadline)
        return INFINITY;
    return patience->deadline - patience->seconds / 2;
}

bool patience_expects_lag(const struct patience *patience)
{
    return patience->seconds > 0 && (patience->saw_life || !patience->needs_signs);
}
