/*
 * A source that is a replica must hold every change up to the moment that is due: the window's end,
 * or else the present less the allowance for lag. Any of these shows that it does:
 *
 *  - it has applied a commit of a later date;
 *  - its table has a row with a later timestamp;
 *  - it has applied the position that its primary's log is at now, if the settings name a primary.
 *    Only this tells an idle primary from one that a server between them has lost;
 *  - it hears from its upstream server, and has stood at the end of what it has received for two
 *    looks running. One look could fall between two batches of a long backlog.
 *
 * It is watched as a difference is: for up to a minute while it runs, and else for a second. What
 * came of that is kept with the session, so the other jobs of a run neither ask nor wait again.
 */
#include "ddprobe/compare/source.h"

#include <sys/param.h>

#include "ddprobe/compare/patience.h"
#include "ddprobe/scan/sample.h"
#include "libcommon/catalog/ask.h"
#include "libcommon/core/json.h"
#include "libcommon/core/secret.h"

#define POLL_SECONDS 0.1
#define FURTHEST_ZONE (15 * 3600 * DD_SECOND) /* ahead of UTC */

enum {
    PRIMARY_SECONDS = 10, /* that it is given to answer */
    MEMORY_SECONDS = 60,  /* for so long, a server that was no replica is taken to be none */
    SLACK_SECONDS = 5,    /* clocks may differ, and an unrecorded job's answer be old, by so much */
    SMALL_TABLE_ROWS = 100000, /* so few may be searched without an index */
};

struct inquiry {
    const struct run *run;
    struct dd_session *session;
    const struct dd_table *table; /* NULL while the whole server is asked about */
    dd_instant due;
    struct dd_replication replica; /* at the latest look */
    struct dd_replication primary; /* its position, if it was asked */
    struct dd_error unreachable;   /* why the primary gave none */
};

static void inquiry_free(struct inquiry *inquiry)
{
    dd_replication_free(&inquiry->replica);
    dd_replication_free(&inquiry->primary);
}

static json_t *primary_settings(const struct dd_session *replica)
{
    json_t *settings = json_object_get(replica->settings, "primary");
    return json_is_object(settings) ? settings : NULL;
}

static void ask_primary(struct inquiry *inquiry)
{
    const struct dd_session *replica = inquiry->session;
    struct dd_error *err = &inquiry->unreachable;
    dd_secret_remember(dd_json_text(primary_settings(replica), "password"));
    dd_auto_free char *label = dd_format("the primary of %s", replica->label);
    struct dd_session *primary =
        dd_session_new(label, primary_settings(replica), replica->watch, err);
    if (!primary)
        return;
    primary->timeout_seconds = PRIMARY_SECONDS;
    if (dd_session_connect(primary, err) == 0 && dd_sessions_wait_all(&primary, 1, err) == 0)
        (void)dd_ask_replication(primary, NULL, NULL, true, &inquiry->primary, err);
    dd_session_free(primary);
}

static int look(struct inquiry *inquiry, struct dd_error *err)
{
    dd_replication_free(&inquiry->replica);
    if (dd_ask_replication(inquiry->session, inquiry->table, inquiry->primary.position, false,
                           &inquiry->replica, err) == 0)
        return 0;
    return dd_wrap(err, "cannot tell whether the source is a standby that is behind");
}

/*
 * A row stamped in the hours to come is a sign of local times, which show nothing. One further
 * ahead is merely wrong. A table that cannot be read shows nothing either, and the comparison says
 * why.
 */
static bool has_later_row(const struct inquiry *inquiry)
{
    struct dd_job job = {.definition = inquiry->run->job->definition,
                         .window_start = inquiry->due,
                         .window_end = DD_NO_INSTANT};
    if (!job.definition.timestamp_column)
        return false;
    struct run run = *inquiry->run;
    run.job = &job;
    struct comparison since DD_CLEANUP(comparison_free) = {0};
    comparison_open(&since, &run);
    const struct scope *scope = &since.scope;
    const int64_t rows = run.tables[DD_SOURCE].rows;
    if (!since.has_scope || (!scope_is_indexed(scope, scope->timestamp, DD_SOURCE) &&
                             (rows < 0 || rows > SMALL_TABLE_ROWS)))
        return false;
    dd_instant found = DD_NO_INSTANT;
    return sample_time_edge(scope, DD_SOURCE, inquiry->session, true, inquiry->due,
                            dd_now() + FURTHEST_ZONE, &found, &(struct dd_error){0}) == 0 &&
           found >= inquiry->due && found <= dd_now() + SLACK_SECONDS * DD_SECOND;
}

/* A watermark is for ever, so a recorded window waits for word from after its end. */
static bool has_been_silent(const struct inquiry *inquiry)
{
    const struct dd_job *job = inquiry->run->job;
    const int64_t last_heard = inquiry->replica.last_heard;
    return job->run_id && !job->audit && last_heard >= 0 && last_heard < inquiry->due;
}

/* A primary that is down may have been cut off from the replica before that. */
static bool seems_current(const struct inquiry *inquiry)
{
    const struct dd_replication *replica = &inquiry->replica;
    if (replica->applied == DD_APPLIED_NOT_YET)
        return false;
    if (replica->state == DD_REPLICA_NONE)
        return true;
    return replica->state == DD_REPLICA_CURRENT && !has_been_silent(inquiry) &&
           !(inquiry->unreachable.exit && replica->last_commit >= 0);
}

static bool is_at_work(const struct inquiry *inquiry)
{
    const struct dd_replication *replica = &inquiry->replica;
    if (replica->state == DD_REPLICA_UNKNOWN)
        return replica->applied == DD_APPLIED_NOT_YET;
    return replica->state == DD_REPLICA_BEHIND ||
           (replica->state == DD_REPLICA_CURRENT && !inquiry->unreachable.exit);
}

static enum freshness explain(const struct inquiry *inquiry, struct dd_error *err)
{
    const struct dd_replication *replica = &inquiry->replica;
    const char *label = inquiry->session->label;
    const bool cannot_tell =
        replica->state == DD_REPLICA_DOUBTFUL || replica->state == DD_REPLICA_UNKNOWN;
    if (cannot_tell && replica->applied != DD_APPLIED_NOT_YET) {
        if (replica->grant)
            dd_hint(err, "grant %s to its role, or take it as it is with --tolerate stale-source",
                    replica->grant);
        else
            dd_hint(err, "to take it as it is, add --tolerate stale-source");
        dd_fail(err, "%s %s a replica, and nothing shows how far behind it is", label,
                replica->state == DD_REPLICA_DOUBTFUL ? "may be" : "is");
        dd_blame(err, label);
        return SOURCE_UNTOLD;
    }

    dd_auto_buf why = {0};
    if (replica->state == DD_REPLICA_STOPPED)
        dd_buf_add(&why, "it has stopped, or has lost its upstream server");
    else if (replica->applied == DD_APPLIED_NOT_YET)
        dd_buf_add(&why, "it has not applied all that its primary has logged");
    else if (replica->state == DD_REPLICA_BEHIND)
        dd_buf_add(&why, "it has a backlog, or has gone long without word from upstream");
    else if (has_been_silent(inquiry))
        dd_buf_addf(&why, "it has not heard from its upstream server since %s",
                    dd_instant_text(replica->last_heard).text);
    if (replica->last_commit >= 0) {
        dd_buf_separate(&why, "; ");
        dd_buf_addf(&why, "it has replayed only through %s",
                    dd_instant_text(replica->last_commit).text);
    }
    if (inquiry->unreachable.exit)
        dd_buf_addf(&why, "; %s", inquiry->unreachable.message);
    dd_hint(err, "let it catch up, or take it as it is with --tolerate stale-source");
    dd_fail(err, "%s is a standby that is behind: %s", label, dd_buf_text(&why));
    dd_blame(err, label);
    return SOURCE_BEHIND;
}

static enum freshness watch_replica(struct inquiry *inquiry, struct dd_error *err)
{
    const struct dd_replication *replica = &inquiry->replica;
    const double began = dd_clock();
    const double longest = MAX(patience_seconds(&inquiry->run->job->definition), QUIET_SECONDS);
    int64_t stood_at = INT64_MIN; /* its last commit, if it seemed current at the last look */
    for (bool is_first = true;; is_first = false) {
        if (look(inquiry, err))
            return SOURCE_UNTOLD;
        if (replica->last_commit >= inquiry->due || replica->applied == DD_APPLIED)
            return SOURCE_FRESH;
        const bool is_current = seems_current(inquiry);
        if (is_current && (replica->state == DD_REPLICA_NONE || stood_at == replica->last_commit))
            return SOURCE_FRESH;

        double patience = is_at_work(inquiry) ? longest : QUIET_SECONDS;
        if (inquiry->session->standing.waited_in_vain)
            patience = 0;
        const bool is_over = dd_clock() >= began + patience && !(is_first && is_current);
        if ((is_first || is_over) && !is_current && replica->last_commit < 0 &&
            has_later_row(inquiry))
            return SOURCE_FRESH;
        if (is_over)
            return explain(inquiry, err);

        stood_at = is_current ? replica->last_commit : INT64_MIN;
        if (connections_pause(inquiry->run->connections, POLL_SECONDS, err))
            return SOURCE_UNTOLD;
    }
}

enum freshness source_await(const struct run *run, struct dd_error *err)
{
    const struct dd_job *job = run->job;
    struct dd_session *session = run_session(run, DD_SOURCE);
    struct dd_standing *standing = &session->standing;
    const dd_instant now = dd_now();
    struct inquiry inquiry DD_CLEANUP(inquiry_free) = {.run = run, .session = session};
    inquiry.due = now - dd_lag_allowance(&job->definition) * DD_SECOND;
    if (job->window_end != DD_NO_INSTANT)
        inquiry.due = MIN(job->window_end, now);
    const dd_instant slack = job->run_id ? 0 : SLACK_SECONDS * DD_SECOND;
    if (job->definition.tolerate[DD_TOLERATE_STALE_SOURCE] ||
        standing->fresh_through >= inquiry.due - slack)
        return SOURCE_FRESH;

    /* What holds of the whole server holds of every table, but not the reverse. */
    if (look(&inquiry, err))
        return SOURCE_UNTOLD;
    const enum dd_replica_state of_server = inquiry.replica.state;
    standing->is_replica = of_server != DD_REPLICA_NONE;
    if (of_server == DD_REPLICA_NONE && !primary_settings(session)) {
        standing->fresh_through = now + MEMORY_SECONDS * DD_SECOND;
        return SOURCE_FRESH;
    }
    if (inquiry.replica.last_commit >= inquiry.due) {
        standing->fresh_through = inquiry.replica.last_commit;
        return SOURCE_FRESH;
    }
    struct dd_table *table = &run->tables[DD_SOURCE];
    if (dd_table_describe(table, session, &job->definition.table[DD_SOURCE], err) == 0)
        inquiry.table = table;
    else if (!session->worker)
        return SOURCE_UNTOLD;
    *err = (struct dd_error){0};
    if (primary_settings(session))
        ask_primary(&inquiry);

    const enum freshness freshness = watch_replica(&inquiry, err);
    standing->waited_in_vain = freshness != SOURCE_FRESH;
    if (inquiry.replica.applied == DD_APPLIED)
        standing->fresh_through = now;
    else if (of_server == DD_REPLICA_CURRENT && freshness == SOURCE_FRESH &&
             seems_current(&inquiry))
        standing->fresh_through = job->run_id ? inquiry.due : now;
    return freshness;
}
