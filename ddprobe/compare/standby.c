/*
 * A stale replica agrees with a stale copy, so a recorded run needs evidence that its source has
 * replayed everything up to the job's `due_through`. Any of three will do, the cheapest first:
 *
 *  - it has replayed a commit of a later date;
 *  - its table has a row with a later timestamp;
 *  - it has replayed the position that its primary's log is at now. Only this tells an idle primary
 *    from one that the replica, or a server between them, has lost.
 *
 * Without evidence, the job stays due if anything shows that the replica is behind. If nothing
 * does, waiting might never end, so the job runs, and its result says what could not be told.
 */
#include "ddprobe/compare/standby.h"

#include <stdlib.h>
#include <sys/param.h>

#include "ddprobe/compare/primary.h"
#include "ddprobe/compare/replica.h"
#include "ddprobe/scan/scope.h"
#include "ddprobe/scan/survey.h"
#include "libcommon/core/json.h"

enum {
    PATIENCE_SECONDS = 300,
    SMALL_TABLE_ROWS = 100000, /* so few may be searched without an index */
};

struct evidence {
    struct replica replica;
    struct primary_answer primary;
    dd_instant due;
    bool enough;
};

static int note_row(void *context, const char *const *cells, struct dd_error *err)
{
    (void)cells;
    (void)err;
    *(bool *)context = true;
    return 0;
}

/* A row stamped in the future shows nothing, so the search ends at the present. */
static int find_later_row(const struct run *run, struct evidence *evidence, struct dd_error *err)
{
    struct dd_job since = *run->job;
    since.window_start = evidence->due;
    since.window_end = dd_now();
    struct dd_session *sessions[DD_SIDES];
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        sessions[side] = run->connections->each[side].session;
        if (dd_table_describe(&run->tables[side], sessions[side], &since.definition.table[side],
                              err))
            return -1;
    }
    struct pairing pairing DD_CLEANUP(pairing_free) = {0};
    if (pairing_make(&pairing, &since.definition, run->tables, sessions, NULL, err))
        return -1;
    struct scope scope DD_CLEANUP(scope_free) = {0};
    if (!pairing.timestamp)
        return 0;
    if (survey_scope(&scope, &since, &pairing, run->tables, sessions, err))
        return -1;
    const struct scope_side *source = &scope.side[DD_SOURCE];
    if (source->window_is_loose ||
        (!scope_is_indexed(&scope, scope.timestamp, DD_SOURCE) &&
         (source->table->rows < 0 || source->table->rows > SMALL_TABLE_ROWS)))
        return 0;
    dd_auto_free char *sql =
        dd_format("SELECT 1 FROM %s WHERE %s", source->table->sql, source->window);
    const struct dd_query query = {
        .sql = sql, .width = 1, .max_rows = 1, .handle = note_row, .context = &evidence->enough};
    return dd_session_run(sessions[DD_SOURCE], &query, err);
}

static bool is_connected(const struct run *run)
{
    return run->connections->each[DD_SOURCE].session->worker &&
           run->connections->each[DD_TARGET].session->worker;
}

static int gather(struct standbys *standbys, const struct run *run, struct evidence *evidence,
                  struct dd_error *err)
{
    struct dd_session *source = run->connections->each[DD_SOURCE].session;
    const struct replica *replica = &evidence->replica;
    /* A run of small windows need not ask again for each, if they had all ended when it asked. */
    const dd_instant now = dd_now();
    evidence->enough = source->primary_at > evidence->due && source->primary_at > now - DD_SECOND;
    if (evidence->enough)
        return 0;
    if (replica_look(source, &evidence->replica, err))
        return -1;
    const bool is_primary = replica->state == REPLICA_NONE && !primary_is_named(source);
    source->primary_at = is_primary ? now : 0;
    evidence->enough = is_primary || replica->last_commit >= evidence->due;
    if (evidence->enough)
        return 0;

    /* A table that cannot be read gives no evidence, and the comparison will say why. */
    if (replica->last_commit == DD_NO_INSTANT && find_later_row(run, evidence, err) &&
        !is_connected(run))
        return -1;
    *err = (struct dd_error){0};
    if (evidence->enough || !primary_is_named(source))
        return 0;

    if (!standbys->positions)
        standbys->positions = json_object();
    if (primary_compare(standbys->positions, source, evidence->due, &evidence->primary, err))
        return -1;
    evidence->enough = evidence->primary.finding == PRIMARY_REPLAYED;
    return 0;
}

/* Why the replica is known to be behind, which the caller frees; or NULL. */
static char *why_behind(const struct evidence *evidence)
{
    const struct replica *replica = &evidence->replica;
    const bool dates_commits = replica->last_commit != DD_NO_INSTANT;
    const struct dd_time_text last_commit =
        dd_instant_text(dates_commits ? replica->last_commit : 0);
    if (dates_commits && evidence->primary.finding == PRIMARY_UNREACHABLE)
        return dd_format(
            "it has replayed only through %s, and its primary cannot be asked for more: %s",
            last_commit.text, evidence->primary.why);
    if (dates_commits &&
        (replica->state == REPLICA_BEHIND || evidence->primary.finding == PRIMARY_AHEAD))
        return dd_format("it has replayed only through %s", last_commit.text);
    if (evidence->primary.finding == PRIMARY_AHEAD)
        return dd_strdup("it has not replayed all that its primary has logged");
    if (replica->state == REPLICA_BEHIND)
        return dd_strdup("it has stopped, or has lost its upstream server");
    if (replica->last_heard != DD_NO_INSTANT && replica->last_heard < evidence->due)
        return dd_format("it has not heard from its upstream server since %s",
                         dd_instant_text(replica->last_heard).text);
    return NULL;
}

static char *word_note(const struct evidence *evidence)
{
    const struct replica *replica = &evidence->replica;
    const struct primary_answer *primary = &evidence->primary;
    const bool certain = replica->state != REPLICA_NONE && replica->state != REPLICA_DOUBTFUL;
    struct dd_buf note = {0};
    dd_buf_addf(&note,
                "The source %s a replica, and nothing shows that it had replayed through %s.",
                certain ? "is" : "may be", dd_instant_text(evidence->due).text);
    if (replica->grant[0])
        dd_buf_addf(&note, " Grant %s to its role.", replica->grant);
    if (primary->finding == PRIMARY_NOT_ASKED)
        dd_buf_add(
            &note,
            " To have it checked against its primary, give that as host and the replica as replica_host.");
    else if (primary->finding == PRIMARY_UNREACHABLE)
        dd_buf_addf(&note, " Its primary cannot be asked: %s", primary->why);
    else if (primary->grant[0])
        dd_buf_addf(&note, " Grant %s to the role on its primary.", primary->grant);
    else if (!replica->grant[0])
        dd_buf_add(&note, " Its log cannot be compared with its primary's.");
    return dd_buf_detach(&note);
}

enum readiness standby_readiness(struct standbys *standbys, const struct run *run,
                                 struct dd_error *err)
{
    const char *label = run->connections->each[DD_SOURCE].session->label;
    struct evidence evidence = {.due = run->job->due_through};
    free(standbys->note);
    standbys->note = NULL;
    if (!run->job->run_id || evidence.due == DD_NO_INSTANT)
        return READY;
    evidence.due = MIN(evidence.due, dd_now());
    if (gather(standbys, run, &evidence, err)) {
        dd_wrap(err, "cannot tell whether the source is a standby that is behind");
        return READINESS_UNKNOWN;
    }
    if (evidence.enough)
        return READY;
    dd_auto_free char *why = why_behind(&evidence);
    if (!why) {
        standbys->note = word_note(&evidence);
        return READY;
    }
    if (evidence.replica.grant[0])
        dd_hint(err, "later windows stay due until it catches up; with %s, its role could see more",
                evidence.replica.grant);
    else
        dd_hint(err, "later windows stay due until it catches up");
    dd_fail(err, "%s is a standby that is behind: %s", label, why);
    dd_blame(err, label);
    return dd_now() - evidence.due < PATIENCE_SECONDS * DD_SECOND ? READY_SOON : READY_LATE;
}

bool standby_first_report(struct standbys *standbys, const char *source)
{
    if (!standbys->reported)
        standbys->reported = json_object();
    const bool first = !dd_json_flag(standbys->reported, source);
    dd_json_set(standbys->reported, source, json_true());
    return first;
}

void standby_annotate(const struct standbys *standbys, json_t *result)
{
    if (!standbys->note)
        return;
    dd_json_set_text(result, "replica_note", standbys->note);
    if (!json_is_array(json_object_get(result, "notes")))
        dd_json_set(result, "notes", json_array());
    dd_json_append(json_object_get(result, "notes"), dd_json_string(standbys->note));
}

void standbys_free(struct standbys *standbys)
{
    json_decref(standbys->positions);
    json_decref(standbys->reported);
    free(standbys->note);
}
