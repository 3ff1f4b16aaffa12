#include "ddprobe/history/stall.h"

#include <sys/param.h>

#include "ddprobe/scan/sample.h"
#include "libcommon/core/json.h"
#include "libcommon/time/duration.h"

#define DAY (86400 * DD_SECOND)

/* One run's look at the timestamps. */
struct look {
    struct stall *stall;
    const struct scope *scope;
    struct dd_session *const *sessions;
    dd_instant target_from; /* how far back the target has been searched */
    bool has_read_source;
};

int stall_decode(struct stall *stall, const json_t *record, struct dd_error *err)
{
    *stall = (struct stall){
        .is_recorded = dd_json_text(record, "run_id") != NULL,
        .newest = {DD_NO_INSTANT, DD_NO_INSTANT},
    };
    if (dd_record_instant(record, "source_seen", &stall->source_seen, err) ||
        dd_record_instant(record, "source_first_seen", &stall->source_first_seen, err) ||
        dd_record_instant(record, "window_start", &stall->window_start, err) ||
        dd_record_instant(record, "last_stamp", &stall->last_stamp, err) ||
        dd_record_instant(record, "target_seen", &stall->target_seen, err))
        return -1;
    return dd_record_instant(record, "planned_at", &stall->planned_at, err);
}

static bool is_indexed(const struct scope *scope, enum dd_side side)
{
    return scope_is_indexed(scope, scope->timestamp, side);
}

/*
 * The first time that the target has not reached. It may differ by --within, or keep only whole
 * seconds or tenths, unless its newest timestamp shows otherwise. Finer digits are often rounded,
 * so they never count.
 */
static dd_instant first_unreached(const struct look *look)
{
    const dd_instant newest = look->stall->newest[DD_TARGET];
    dd_instant step = DD_SECOND;
    while (step > DD_SECOND / 100 && newest % step)
        step /= 10;
    return newest - newest % step + step + look->scope->timestamp->rule.within_microseconds;
}

static bool target_has_reached(const struct look *look, dd_instant time)
{
    return look->stall->newest[DD_TARGET] != DD_NO_INSTANT && time < first_unreached(look);
}

/* Keeps the side's newest timestamp as it was, unless there is a newer one in the span. */
static int read_newest(struct look *look, enum dd_side side, dd_instant from, dd_instant to,
                       struct dd_error *err)
{
    dd_instant found = DD_NO_INSTANT;
    if (sample_time_edge(look->scope, side, look->sessions[side], true, from, to, &found, err))
        return -1;
    look->stall->newest[side] = MAX(look->stall->newest[side], found);
    return 0;
}

static dd_instant earlier(dd_instant time, dd_instant if_known)
{
    return if_known == DD_NO_INSTANT ? time : MIN(time, if_known);
}

/* A window that was planned for some day in the past stays off the partitions since, too. */
static dd_instant horizon(const struct look *look)
{
    return MIN(scope_present(), MAX(look->stall->planned_at, look->scope->cutoff) + DAY);
}

static int read_source(struct look *look, struct dd_error *err)
{
    const dd_instant from = earlier(look->scope->start, look->stall->source_seen);
    look->has_read_source = true;
    return read_newest(look, DD_SOURCE, from, horizon(look), err);
}

/* Before the target is called behind, all that is not in the future has been searched. */
static int read_target(struct look *look, struct dd_error *err)
{
    const struct stall *stall = look->stall;
    const dd_instant to = horizon(look);
    const bool is_text = look->scope->timestamp->side[DD_TARGET].column->type == DD_TYPE_TEXT;
    look->target_from =
        earlier(earlier(look->scope->start, stall->source_seen), stall->target_seen);
    if (is_text) /* It cannot be bounded exactly, and a MAX beyond the bound would be lost. */
        return read_newest(look, DD_TARGET, look->target_from, DD_NO_INSTANT, err);
    if (read_newest(look, DD_TARGET, look->target_from, to, err))
        return -1;
    if (to > dd_now() || stall->newest[DD_SOURCE] == DD_NO_INSTANT ||
        target_has_reached(look, MIN(stall->newest[DD_SOURCE], look->scope->cutoff)))
        return 0;
    return read_newest(look, DD_TARGET, to, scope_present(), err);
}

/* Whether the source has a row from before the cutoff that is newer than all of the target's. */
static int is_overdue(struct look *look, bool *overdue, struct dd_error *err)
{
    const struct scope *scope = look->scope;
    dd_instant due = look->stall->newest[DD_SOURCE];
    if (due != DD_NO_INSTANT && due >= scope->cutoff && !target_has_reached(look, scope->cutoff) &&
        sample_time_edge(scope, DD_SOURCE, look->sessions[DD_SOURCE], true, scope->start,
                         scope->cutoff, &due, err))
        return -1;
    *overdue = due != DD_NO_INSTANT && due < scope->cutoff && !target_has_reached(look, due);
    return 0;
}

/* The copy has lacked a change since the oldest stamp on the source that it has not reached. */
static void say_behind(struct look *look, struct verdict *verdict)
{
    struct stall *stall = look->stall;
    struct dd_error ignored = {0};
    dd_instant from = look->target_from, since = DD_NO_INSTANT;
    if (stall->newest[DD_TARGET] != DD_NO_INSTANT)
        from = first_unreached(look);
    if (sample_time_edge(look->scope, DD_SOURCE, look->sessions[DD_SOURCE], false, from,
                         horizon(look), &since, &ignored) ||
        since == DD_NO_INSTANT)
        since = stall->newest[DD_SOURCE];
    /* Rows that are updated often bear no old stamp any more, but earlier runs saw some. */
    const dd_instant seen[] = {stall->source_seen, stall->source_first_seen};
    for (size_t i = 0; i < DD_COUNT(seen); i++)
        if (seen[i] != DD_NO_INSTANT && !target_has_reached(look, seen[i]))
            since = MIN(since, seen[i]);

    if (stall->newest[DD_TARGET] == DD_NO_INSTANT && from == DD_NO_INSTANT) {
        verdict->headline = dd_strdup("the copy is behind: it has no row with a timestamp");
        return;
    }
    const dd_instant now = stall->planned_at == DD_NO_INSTANT ? dd_now() : stall->planned_at;
    stall->behind_seconds = MAX((now - since) / DD_SECOND, 1);
    struct dd_buf headline = {0};
    dd_buf_add(&headline, "the copy is ");
    dd_duration_format_rough(&headline, stall->behind_seconds);
    dd_buf_add(&headline, " behind");
    verdict->headline = headline.data;
}

/* A FAIL stands whatever else is learned, so an error here costs only the headline. */
static void explain_failure(struct look *look, struct verdict *verdict)
{
    const struct stall *stall = look->stall;
    struct dd_error ignored = {0};
    if (read_source(look, &ignored) || read_target(look, &ignored))
        return;
    bool overdue = stall->source_seen != DD_NO_INSTANT &&
                   stall->newest[DD_SOURCE] >= stall->source_seen &&
                   !target_has_reached(look, stall->source_seen);
    if (overdue || (is_overdue(look, &overdue, &ignored) == 0 && overdue))
        say_behind(look, verdict);
}

/*
 * Notes both sides' newest stamps for later runs, and holds the target to the one that an earlier
 * run saw. A side without an index is read only when the window leaves a doubt.
 */
static int test_for_stall(struct look *look, struct verdict *verdict, struct dd_error *err)
{
    struct stall *stall = look->stall;
    const struct scope *scope = look->scope;
    const bool saw_no_movement =
        !verdict->rows[DD_SOURCE] || verdict->findings.found[FOUND_IN_FLIGHT];
    const bool has_doubt = scope_is_windowed(scope) && saw_no_movement;
    const bool reads_source = is_indexed(scope, DD_SOURCE) || has_doubt;

    /* With no earlier stamp there is nothing to fail on, so an error here costs only the notes. */
    if (stall->source_seen == DD_NO_INSTANT) {
        struct dd_error ignored = {0};
        if ((!reads_source || read_source(look, &ignored) == 0) && is_indexed(scope, DD_TARGET))
            (void)read_target(look, &ignored);
        return 0;
    }
    if (reads_source && read_source(look, err))
        return -1;
    if (!is_indexed(scope, DD_TARGET) && !has_doubt)
        return 0;
    if (read_target(look, err))
        return -1;
    stall->has_reached = target_has_reached(look, stall->source_seen);
    if (stall->has_reached)
        return 0;

    /* If the source has nothing as new any more, that row was deleted, and need never arrive. */
    if (!reads_source && read_source(look, err))
        return -1;
    stall->has_reached = stall->newest[DD_SOURCE] < stall->source_seen;
    verdict->must_fail = !stall->has_reached;
    if (verdict->must_fail)
        say_behind(look, verdict);
    return 0;
}

/*
 * Stamps may all lie before the window, as dates and local times do, so the first look has no lower
 * bound. A window that found rows in its own span needs no pass over a table that has no index.
 */
static void find_last_stamp(struct look *look, const struct verdict *verdict)
{
    const struct stall *stall = look->stall;
    const struct scope *scope = look->scope;
    const bool is_first = stall->last_stamp == DD_NO_INSTANT;
    if (stall->newest[DD_SOURCE] != DD_NO_INSTANT || (look->has_read_source && !is_first))
        return;
    if (!is_indexed(scope, DD_SOURCE) && verdict->rows[DD_SOURCE] &&
        scope->start >= stall->window_start)
        return;
    struct dd_error ignored = {0}; /* the next window then reaches as far back as this one */
    (void)read_newest(look, DD_SOURCE, is_first ? DD_NO_INSTANT : scope->start, horizon(look),
                      &ignored);
}

int stall_judge(struct stall *stall, const struct scope *scope,
                struct dd_session *const sessions[DD_SIDES], struct verdict *verdict,
                struct dd_error *err)
{
    struct look look = {.stall = stall, .scope = scope, .sessions = sessions};
    if (!scope->timestamp)
        return 0;
    /* --to can have moved the cutoff since the job was planned. */
    if (!scope->definition->detect_stall || stall->source_seen >= scope->cutoff)
        stall->source_seen = DD_NO_INSTANT;
    const bool is_scheduled = stall->is_recorded || stall->source_seen != DD_NO_INSTANT;
    const enum dd_status status = verdict_status(verdict);
    if (status == DD_FAIL &&
        (is_scheduled || (is_indexed(scope, DD_SOURCE) && is_indexed(scope, DD_TARGET))))
        explain_failure(&look, verdict);
    if ((status == DD_PASS || status == DD_PENDING) && is_scheduled &&
        scope->definition->detect_stall && test_for_stall(&look, verdict, err))
        return -1;
    if (stall->is_recorded && status != DD_ERROR && !scope->audit)
        find_last_stamp(&look, verdict);
    return 0;
}

static void set_time(json_t *result, const char *key, dd_instant time)
{
    if (time != DD_NO_INSTANT)
        dd_json_set_text(result, key, dd_instant_text(time).text);
}

void stall_annotate(const struct stall *stall, json_t *result)
{
    if (stall->is_recorded || stall->behind_seconds) {
        set_time(result, "source_newest", stall->newest[DD_SOURCE]);
        set_time(result, "target_newest", stall->newest[DD_TARGET]);
    }
    if (stall->has_reached)
        set_time(result, "reached_through", stall->source_seen);
    if (stall->behind_seconds)
        dd_json_set(result, "behind_seconds", json_integer(stall->behind_seconds));
}
