/*
 * A copy that is behind can be told from one that is wrong only by waiting, and a person who has
 * broken a quiet table should not have to. So a watch lasts up to a minute, but ends after a second
 * with no sign of life. A sign is a difference that changes or catches up, a stamp from the last
 * minute, or a replica on either side that is still at work on what was read. A source that has
 * taken no write since an earlier watch has already had its second.
 *
 * A row that is updated without pause has caught up only when the target shows a version that the
 * source was seen to hold. The more versions are seen, the sooner that is, so looks follow each
 * other closely while anything changes. The servers still rest at least as long as they work, and
 * tables that are watched at the same time take turns, so that -j adds no load.
 */
#include "ddprobe/compare/patience.h"

#include <math.h>
#include <pthread.h>

#include "ddprobe/diff/regions.h"
#include "ddprobe/scan/keytable.h"
#include "ddprobe/scan/reader.h"

#define WATCH_SECONDS 60.0
#define SHORTEST_PAUSE 0.01
#define LONGEST_PAUSE 0.25

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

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

double patience_seconds(const struct dd_definition *definition)
{
    if (definition->settle_seconds > 0)
        return (double)definition->settle_seconds;
    if (definition->recheck_rounds)
        return (double)definition->recheck_delay_seconds * (double)definition->recheck_rounds;
    return definition->settle_seconds == 0 ? 0 : WATCH_SECONDS;
}

struct patience patience_make(const struct reader *reader)
{
    const struct dd_definition *definition = reader->scope->definition;
    struct patience patience = {
        .reader = reader,
        .seconds = patience_seconds(definition),
        .needs_signs = definition->settle_seconds < 0 && !definition->recheck_rounds,
        .source_through = DD_NO_INSTANT,
    };
    const bool is_costly = reads_a_file(&patience) || scope_bills_scans(reader->scope);
    if (definition->strict || (patience.needs_signs && is_costly))
        patience.seconds = 0;
    return patience;
}

/* The wait does not count, or one slow table would use up the patience of all the others. */
static void take_turn(struct patience *patience)
{
    const double asked_at = dd_clock();
    (void)pthread_mutex_lock(&turn); /* it fails only if misused */
    patience->has_turn = true;
    patience->deadline += dd_clock() - asked_at;
}

void patience_end(struct patience *patience)
{
    if (patience->has_turn)
        (void)pthread_mutex_unlock(&turn);
    patience->has_turn = false;
}

void patience_free(struct patience *patience)
{
    dd_replication_free(&patience->source);
}

/* A server that refuses the question gives no sign, and only a lost link is a failure. */
static int ask(const struct patience *patience, enum dd_side side, const char *position,
               struct dd_replication *answer, struct dd_error *err)
{
    struct dd_session *session = session_of(patience, side);
    struct dd_error failure = {0};
    dd_replication_free(answer);
    if (dd_ask_replication(session, patience->reader->scope->side[side].table, position,
                           side == DD_SOURCE, answer, &failure) == 0 ||
        session->worker)
        return 0;
    *err = failure;
    return -1;
}

static int ask_source(struct patience *patience, struct dd_error *err)
{
    const struct dd_replication *source = &patience->source;
    if (ask(patience, DD_SOURCE, NULL, &patience->source, err))
        return -1;
    patience->source_has_moved_on = false;
    const bool lags = source->state == DD_REPLICA_BEHIND || source->state == DD_REPLICA_STOPPED;
    const bool is_taken_as_it_is =
        patience->reader->scope->definition->tolerate[DD_TOLERATE_STALE_SOURCE];
    patience->source_through = DD_NO_INSTANT;
    if (lags && source->last_commit < patience->began_at && !is_taken_as_it_is)
        patience->source_through = source->last_commit;
    return 0;
}

/* Before what would be the last look, asks whether replication is still at work on either side. */
static int prepare_look(struct patience *patience, double at, struct dd_error *err)
{
    patience->looked_at = at;
    if (!patience_is_over(patience))
        return 0;
    const bool is_outdated =
        patience->source_has_moved_on || patience->source_through != DD_NO_INSTANT;
    if (is_outdated && patience->looks && ask_source(patience, err))
        return -1;
    const bool can_compare =
        session_of(patience, DD_SOURCE)->connector == session_of(patience, DD_TARGET)->connector;
    struct dd_replication target DD_CLEANUP(dd_replication_free) = {0};
    if (ask(patience, DD_TARGET, can_compare ? patience->source.position : NULL, &target, err))
        return -1;

    bool target_lags = target.state != DD_REPLICA_NONE && target.applied == DD_APPLIED_NOT_YET;
    if (target.applied == DD_APPLIED_UNKNOWN)
        target_lags = target.state == DD_REPLICA_BEHIND;
    const bool target_stands =
        target.state == DD_REPLICA_STOPPED || (target_lags && target.state == DD_REPLICA_DOUBTFUL);
    patience->target_may_deliver = NULL;
    if (target_stands)
        patience->target_may_deliver = "the target's replication has stopped";
    else if (target_lags)
        patience->target_may_deliver = "the target's replication is behind";

    const bool source_is_at_work =
        patience->source_through != DD_NO_INSTANT && patience->source.state == DD_REPLICA_BEHIND;
    if ((target_lags && !target_stands) || source_is_at_work)
        patience_saw(patience, SIGN_REPLICA_AT_WORK);
    return 0;
}

int patience_begin(struct patience *patience, struct dd_error *err)
{
    struct dd_standing *standing = &session_of(patience, DD_SOURCE)->standing;
    patience->began_at = dd_now();
    take_turn(patience);
    if (ask_source(patience, err))
        return -1;
    const char *activity = patience->source.activity;
    if (!activity || key_hash(activity) != standing->activity) {
        standing->activity = activity ? key_hash(activity) : 0;
        standing->idle_since = dd_clock();
    }
    patience->last_sign = patience->saw_life ? dd_clock() : standing->idle_since;
    patience->deadline = dd_clock() + patience->seconds;
    patience->looks = 0;
    patience->pause = 0;
    return prepare_look(patience, dd_clock(), err);
}

void patience_saw(struct patience *patience, enum sign sign)
{
    patience->saw_life = true;
    patience->last_sign = dd_clock();
    patience->saw_change |= sign == SIGN_SOURCE_CHANGED || sign == SIGN_TARGET_CHANGED;
    patience->source_has_moved_on |= sign == SIGN_SOURCE_CHANGED;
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
    patience_end(patience);
    if (reader_pause(patience->reader, fmax(until - dd_clock(), 0), err))
        return -1;
    take_turn(patience);
    return prepare_look(patience, fmax(dd_clock(), until), err);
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
