#include "ddprobe/scan/lanes.h"

#include "ddprobe/types/known.h"

/* After a longer pause the server or a firewall may have dropped the link. */
enum {
    IDLE_SECONDS = 30
};

struct sessions {
    struct dd_session *each[DD_SIDES * LANES_LIMIT];
};

static struct sessions sessions_of(const struct comparison *comparison)
{
    struct sessions sessions = {{0}};
    for (size_t i = 0; i < comparison->lane_count; i++)
        sessions.each[i] = comparison->lanes[i].session;
    return sessions;
}

/* Starts what can be started. Returns when a rest ends, or 0 if no resting lane has work. */
static double dispatch(struct comparison *comparison, const struct errands *errands)
{
    double wake_at = 0;
    for (size_t i = 0; i < comparison->lane_count; i++) {
        struct lane *lane = &comparison->lanes[i];
        if (dd_session_busy(lane->session) || !errands->remain(errands->context, lane->side))
            continue;
        if (lane->rest_until <= dd_clock())
            errands->start(errands->context, lane);
        else if (wake_at == 0 || lane->rest_until < wake_at)
            wake_at = lane->rest_until;
    }
    return wake_at;
}

static void finish(const struct comparison *comparison, const struct errands *errands,
                   struct lane *lane)
{
    const double now = dd_clock();
    const double seconds = lane->session->idle_since - lane->session->sent_at;
    const double duty = (double)comparison->pace.duty;
    lane->rest_until =
        (lane->rest_until > now ? lane->rest_until : now) + seconds * (100 - duty) / duty;
    if (errands->finish)
        errands->finish(errands->context, lane, seconds);
}

int lanes_run(struct comparison *comparison, const struct errands *errands, struct dd_error *err)
{
    const struct sessions sessions = sessions_of(comparison);
    for (;;) {
        double wake_at = dispatch(comparison, errands);
        bool was_busy[DD_COUNT(sessions.each)] = {false};
        bool any_busy = false;
        for (size_t i = 0; i < comparison->lane_count; i++)
            any_busy |= was_busy[i] = dd_session_busy(sessions.each[i]);
        if (!any_busy && wake_at == 0)
            break;
        if (dd_sessions_wait_any(sessions.each, comparison->lane_count, wake_at, err))
            return -1;
        for (size_t i = 0; i < comparison->lane_count; i++)
            if (was_busy[i] && !dd_session_busy(sessions.each[i]))
                finish(comparison, errands, &comparison->lanes[i]);
    }
    if (errands->remain(errands->context, DD_SOURCE) ||
        errands->remain(errands->context, DD_TARGET))
        return dd_fail(err, "internal error: a statement was never sent");
    return 0;
}

int lanes_pause(struct comparison *comparison, int64_t seconds, struct dd_error *err)
{
    const struct sessions sessions = sessions_of(comparison);
    const size_t count = comparison->lane_count;
    for (size_t i = 0; i < count; i++)
        if (sessions.each[i]->connector->exclusive || seconds > IDLE_SECONDS)
            dd_session_disconnect(sessions.each[i]);
    if (dd_sessions_wait_any(sessions.each, count, dd_clock() + (double)seconds, err))
        return -1;
    for (size_t i = 0; i < count; i++)
        if (dd_session_connect(sessions.each[i], err) ||
            dd_sessions_wait_all(&sessions.each[i], 1, err) ||
            known_answers_check(sessions.each[i], err))
            return -1;
    return 0;
}

int lanes_breathe(struct comparison *comparison, struct dd_error *err)
{
    return dd_sessions_wait_any(&comparison->side[DD_SOURCE].session, 1, dd_clock() - 1, err);
}
