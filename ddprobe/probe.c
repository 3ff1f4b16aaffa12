#include "ddprobe/probe.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "ddprobe/columns/fitting.h"
#include "ddprobe/compare/source.h"
#include "ddprobe/history/history.h"
#include "ddprobe/history/overlap.h"
#include "ddprobe/output/losses.h"
#include "ddprobe/output/result.h"
#include "ddprobe/output/text.h"
#include "ddprobe/parts.h"
#include "ddprobe/resume.h"
#include "ddprobe/scan/part.h"
#include "libcommon/core/json.h"
#include "libcommon/core/program.h"
#include "libcommon/core/text.h"
#include "libcommon/record/output.h"

enum {
    LATE_SECONDS = 300 /* after a window's end, a source that is behind is worth an alert */
};

void probe_init(struct probe *probe, const struct request *request, const struct dd_watch *watch)
{
    *probe = (struct probe){
        .request = request,
        .pool = {request->config, watch, .keep_exclusive = request_is_whole(request),
                 .retry_seconds = request->retry},
        .claims = {.config = request->config},
        .fitted = json_object(),
        .suggestion = {.changes = request->changes,
                       .settle_seconds = request->settle,
                       .timeout_seconds = request->timeout,
                       .hash = request->hash,
                       .tap_defaults = json_object_get(request->tap, "defaults")},
    };
}

void probe_free(struct probe *probe)
{
    dd_pool_free(&probe->pool);
    dd_table_free(&probe->tables[DD_SOURCE]);
    dd_table_free(&probe->tables[DD_TARGET]);
    claims_free(&probe->claims);
    json_decref(probe->fitted);
}

bool probe_is_down(const struct probe *probe, const char *const connections[DD_SIDES])
{
    return dd_pool_is_down(&probe->pool, connections[DD_SOURCE]) ||
           dd_pool_is_down(&probe->pool, connections[DD_TARGET]);
}

static bool is_by_hand(const json_t *record)
{
    const char *trigger = dd_json_text(record, "trigger");
    return dd_text_is(trigger, "REMEDIATION") || dd_text_is(trigger, "MANUAL");
}

/*
 * Returns 1 to scan, 0 to skip with the reason in `err`, or -1. A job that is to be recorded is not
 * claimed until its source is fresh, so that it stays due. Such a source is reported once.
 */
static int win_turn(struct probe *probe, const json_t *record, const struct run *run,
                    struct dd_error *err)
{
    const struct dd_job *job = run->job;
    if (!job->run_id)
        return 1;
    const enum freshness freshness = source_await(run, err);
    if (freshness == SOURCE_FRESH)
        return probe->request->claim ? claim_take(&probe->claims, record, job->run_id, err) : 1;
    if (is_by_hand(record))
        return -1;
    struct dd_standing *standing = &run_session(run, DD_SOURCE)->standing;
    const bool is_late = job->due_through < dd_now() - LATE_SECONDS * DD_SECOND;
    if (standing->reported || (freshness == SOURCE_BEHIND && !is_late))
        return 0;
    standing->reported = true;
    return -1;
}

static int explain(const struct run *run, struct dd_error *err)
{
    char *sql[DD_SIDES] = {NULL};
    struct comparison comparison DD_CLEANUP(comparison_free) = {0};
    comparison_open(&comparison, run);
    if (compare_explain(&comparison, sql, err))
        return -1;
    for (enum dd_side side = 0; side < DD_SIDES && sql[side]; side++) {
        json_auto_t *record = dd_record_new("explain");
        dd_json_set_text(record, "check", run->job->definition.check);
        dd_json_set_text(record, "side", dd_side_names[side]);
        dd_json_set_text(record, "sql", sql[side]);
        report(record);
        free(sql[side]);
    }
    return 0;
}

/* Only a run that is claimed, or that inspects one, can turn to the backend for its past. */
static struct dd_backend *backend_for(struct probe *probe, const json_t *record,
                                      const struct dd_job *job)
{
    if (!history_has_fingerprints(job))
        return NULL;
    if (probe->claims.run_id)
        return probe->claims.backend;
    if (!job->audit || !dd_json_flag(record, "inspect"))
        return NULL;
    struct dd_error missed = {0};
    struct dd_backend *backend = claims_backend(&probe->claims, &missed);
    if (!backend)
        dd_say("warning: stuck rows will pass as in flight: %s", missed.message);
    return backend;
}

/* A part that failed before its end was chosen stays as the job gave it. */
static void add_part(json_t *result, const struct comparison *comparison)
{
    const struct connections *connections = comparison->run.connections;
    double seconds = 0;
    for (enum dd_check check = 0; check < DD_CHECK_COUNT; check++)
        for (enum dd_side side = 0; side < DD_SIDES; side++)
            seconds = fmax(seconds, comparison->verdict.checks[check].seconds[side]);
    seconds *= 100.0 * DD_SIDES / (double)connections->count / (double)connections->duty;
    if (comparison->scope.part.name)
        dd_json_set(result, "part", part_json(&comparison->scope, seconds));
    else if (dd_status_of(result) != DD_ERROR)
        dd_json_remove(result, "part");
}

/*
 * The gate closes when a side turns out to be another database than it was. Replicas take turns
 * behind one address, so they give no name.
 */
static void add_servers(json_t *result, const struct comparison *comparison)
{
    static const char *const fields[DD_SIDES] = {"source_server", "target_server"};
    if (comparison->is_one_table)
        dd_json_set(result, "exit", json_integer(DD_EXIT_USAGE));
    for (enum dd_side side = 0; comparison->has_scope && side < DD_SIDES; side++) {
        const char *origin = comparison->run.tables[side].origin;
        if (!origin || !comparison->run.job->run_id ||
            run_session(&comparison->run, side)->standing.is_replica)
            continue;
        dd_auto_free char *digest = dd_format("%016" PRIx64, key_hash(origin));
        dd_json_set_text(result, fields[side], digest);
    }
}

/* A table with no columns has only the number of its rows, so that stands for every other check. */
static void only_count(struct dd_job *counting, struct comparison *comparison)
{
    struct run run = comparison->run;
    bool was_asked[DD_CHECK_COUNT];
    *counting = *run.job;
    for (enum dd_check check = 0; check < DD_CHECK_COUNT; check++) {
        was_asked[check] = comparison->verdict.checks[check].asked && check != DD_CHECK_ROW_COUNT;
        counting->definition.checks[check] &= !was_asked[check];
        counting->definition.checks[DD_CHECK_ROW_COUNT] |= was_asked[check];
    }
    run.job = counting;
    comparison_free(comparison);
    *comparison = (struct comparison){0};
    comparison_open(comparison, &run);
    for (enum dd_check check = 0; check < DD_CHECK_COUNT; check++) {
        struct check_verdict *moot = &comparison->verdict.checks[check];
        if (!was_asked[check])
            continue;
        moot->asked = moot->decided = true;
        moot->status = DD_PASS;
        free(moot->why);
        moot->why = dd_strdup("the table has no columns, so its rows were only counted");
    }
}

static json_t *compare_to_result(struct probe *probe, const json_t *record, struct run run)
{
    const dd_instant started_at = dd_now();
    struct dd_backend *backend = backend_for(probe, record, run.job);
    run.keeps_differences = backend;
    run.has_ledger = backend && probe->claims.run_id;

    struct drift drift DD_CLEANUP(drift_free) = {0};
    const struct listener for_repair = drift_listener(&drift);
    if (probe->repair)
        run.listener = &for_repair;

    struct dd_job counting;
    struct comparison comparison DD_CLEANUP(comparison_free) = {0};
    struct overlap overlap = {0};
    struct history history = {0};
    struct dd_error stale = {0};
    const bool is_fresh = run.job->run_id || source_await(&run, &stale) == SOURCE_FRESH;
    if (is_fresh)
        overlap_open(&overlap, &comparison, &run);
    else
        comparison_refuse(&comparison, &run, &stale);
    if (!comparison.verdict.error.exit && !run.tables[DD_SOURCE].column_count)
        only_count(&counting, &comparison);
    const int64_t links = run_session(&run, DD_SOURCE)->links;
    compare(&comparison);
    /* A link that was made anew may have reached another server. */
    if (comparison.has_scope && run_session(&run, DD_SOURCE)->links != links &&
        source_await(&run, &stale) != SOURCE_FRESH) {
        verdict_on_doubt(&comparison.verdict, &stale);
        comparison.has_scope = false;
    }
    history_judge(&history, &comparison, record, backend);
    comparison_close(&comparison);
    overlap_explain_failure(&comparison);
    if (probe->repair)
        repair_add(probe->repair, &comparison, &drift);

    /* With structure as the only check, the verdict has none to carry these errors. */
    if ((!is_fresh || comparison.is_one_table) && verdict_status(&comparison.verdict) == DD_PASS) {
        dd_exit_raise(comparison.verdict.error.exit);
        return result_of_error(record, &comparison.verdict.error);
    }
    json_t *result = result_record(&comparison.verdict, record);
    if (comparison.tally.changed_columns)
        dd_json_set(result, "changed_columns", json_incref(comparison.tally.changed_columns));
    result_stamp(result, started_at);
    history_annotate(&history, result);
    add_servers(result, &comparison);
    overlap_annotate(&overlap, result);
    add_part(result, &comparison);
    return result;
}

struct whole_table {
    struct probe *probe;
    const json_t *record;
    struct run run;
    struct row_printer *rows;
};

/* The limit is the whole table's. Once it is reached, a part stops at its first row of drift. */
static json_t *compare_part(void *context, const struct turn *turn)
{
    const struct whole_table *table = context;
    struct dd_job job = *table->run.job;
    struct run run = table->run;
    run.job = &job;
    job.is_for_part = job.window_start == DD_NO_INSTANT && job.window_end == DD_NO_INSTANT;
    job.part = turn->part;
    if (job.definition.limit && turn->found >= job.definition.limit)
        run.listener = NULL;
    if (job.definition.limit)
        job.definition.limit = MAX(job.definition.limit - turn->found, 1);
    /* A part that failed may have left links closed. */
    struct dd_error err = {0};
    for (size_t i = 0; i < run.connections->count; i++)
        if (dd_session_revive(run.connections->each[i].session, &err))
            return result_of_error(table->record, &err);
    json_t *result = compare_to_result(table->probe, table->record, run);
    row_printer_flush(table->rows);
    return result;
}

/* A recorded job is one run in the backend, and a repair is one script. */
static json_t *compare_table(struct whole_table *table, const json_t *passed)
{
    const struct dd_job *job = table->run.job;
    if (job->is_for_part || job->run_id || table->probe->request->repair_sql)
        return compare_to_result(table->probe, table->record, table->run);
    json_t *result = parts_compare(compare_part, table, passed);
    const char *since = dd_json_text(result, "resumed_from");
    dd_auto_free char *note =
        since ? dd_format("resumed: what had passed since %s was not compared again", since) : NULL;
    if (!dd_json_contains(json_object_get(result, "notes"), note ? note : ""))
        result_add_sentence(result, "notes", note);
    return result;
}

static void compare_job(struct probe *probe, const json_t *record, struct run run,
                        const json_t *passed, struct outcome *outcome)
{
    const struct request *request = probe->request;
    const struct dd_definition *definition = &run.job->definition;
    outcome->rows = row_printer_make(definition->check, request->values);
    const struct listener listener = row_printer_listener(&outcome->rows);
    if (definition->print_rows)
        run.listener = &listener;

    struct whole_table table = {probe, record, run, &outcome->rows};
    json_t *result = outcome->result = compare_table(&table, passed);
    if (definition->checks[DD_CHECK_STRUCTURE]) {
        structure_of_table(&outcome->losses, &run, probe->survey, dd_json_text(result, "outage"));
        result_add_losses(result, &outcome->losses);
        if (probe->repair && dd_status_of(result) != DD_ERROR)
            repair_add_counters(probe->repair, &outcome->losses, run_session(&run, DD_TARGET));
    }
    dd_pool_return(&probe->pool); /* now, in case the reader is slow and a link keeps writers out */
    row_printer_flush(&outcome->rows);
}

static json_t *skip(const json_t *record, const char *why, bool is_covered)
{
    /* Cron wants silence, but a person would take it for a pass. */
    if (is_by_hand(record))
        dd_say("%s: skipped: %s", dd_json_text(record, "check"), why);
    json_t *result = dd_result_new(record, DD_SKIPPED, why);
    if (is_covered)
        dd_json_set(result, "covered", json_true());
    return result;
}

/* One request serves all the tables of a schema, so each takes of it what suits its columns. */
static int fit_to_table(struct probe *probe, const struct run *run, json_t *record, json_t *notes,
                        struct dd_error *err)
{
    struct dd_session *const sessions[] = {run_session(run, DD_SOURCE),
                                           run_session(run, DD_TARGET)};
    if (dd_json_flag(record, "large_objects"))
        return 0;
    if (dd_tables_describe(probe->tables, sessions, run->job->definition.table, DD_SIDES, err))
        return -1;
    note_unpaired_columns(&run->job->definition, probe->tables, sessions, notes);
    if (!probe->request->checks && !structure_suits_table(probe->tables))
        fit_without_structure(record, notes);
    fit_definition(record, probe->tables, probe->fitted, notes);
    return 0;
}

static int connect_claim_run(struct probe *probe, json_t *record, struct dd_job *job,
                             struct outcome *outcome, struct dd_error *err)
{
    const struct request *request = probe->request;
    struct connections connections;
    if (connections_take(&connections, &probe->pool, &job->definition,
                         request_pace(request, &job->definition), &probe->progress, err))
        return -1;

    const struct run run = {.job = job, .connections = &connections, .tables = probe->tables};
    json_auto_t *notes = json_array();
    if (request_is_whole(request) && (fit_to_table(probe, &run, record, notes, err) ||
                                      request_decode(request, record, job, err)))
        return -1;
    if (request->suggest)
        return suggest_block(&probe->suggestion, &run, record, err);
    if (request->explain)
        return explain(&run, err);
    json_auto_t *passed = resume_passed(request->earlier, record, err);
    if (!passed) {
        dd_exit_raise(DD_EXIT_USAGE);
        return -1;
    }
    const int won = win_turn(probe, record, &run, err);
    if (won < 0)
        return -1;
    if (won)
        compare_job(probe, record, run, passed, outcome);
    else
        outcome->result = skip(record, err->message, probe->claims.was_needless);
    dd_json_each(notes, note)
        result_add_sentence(outcome->result, "notes", json_string_value(note));
    return 0;
}

int probe_job(struct probe *probe, json_t *record, struct outcome *outcome, struct dd_error *err)
{
    const struct request *request = probe->request;
    struct dd_job job;
    if (request_change(request, record, err) || request_decode(request, record, &job, err))
        return -1;
    /* Without a claim nobody would go on from where a part was cut short. */
    if (job.audit && !(request->claim && job.run_id)) {
        job.is_for_part &= !dd_part_is_whole(&job.part);
        job.part.rows = INT64_C(1) << 62;
    }
    if (request->claim && dd_status_of(json_object_get(record, "preflight")) != DD_PASS) {
        dd_hint(err, "pipe it through ddpreflight first");
        return dd_refuse(err, "%s: --claim needs a preflighted job", job.definition.check);
    }
    /* An outage was reported once; its other jobs simply stay due. */
    const bool claims = request->claim && job.run_id && !request->explain;
    probe->claims.was_needless = false;
    if (probe_is_down(probe, job.definition.connection) ||
        (claims && probe->claims.backend_is_down))
        return 0;
    const int failed = connect_claim_run(probe, record, &job, outcome, err);
    dd_pool_return(&probe->pool);
    return failed;
}

void outcome_free(struct outcome *outcome)
{
    json_decref(outcome->result);
    losses_free(&outcome->losses);
    row_printer_free(&outcome->rows);
}
