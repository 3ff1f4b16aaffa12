#include "ddprobe/probe.h"

#include "ddprobe/compare.h"
#include "ddprobe/report.h"
#include "ddprobe/standby.h"
#include "libcommon/backend/claim.h"
#include "libcommon/core/json.h"
#include "libcommon/core/program.h"
#include "libcommon/core/signals.h"
#include "libcommon/core/text.h"
#include "libcommon/record/manifest.h"
#include "libcommon/record/output.h"
#include "libcommon/settings/settings.h"

enum {
    SIGN_OF_LIFE_SECONDS = 60
};

static int watch_over(void *context, struct dd_error *err)
{
    struct probe *probe = context;
    if (dd_output_broken())
        return dd_fail(err, "interrupted: standard output was closed or is full");
    progress_draw(&probe->progress);
    if (probe->claimed_run && dd_clock() - probe->last_sign_of_life >= SIGN_OF_LIFE_SECONDS) {
        struct dd_error missed = {0};
        if (dd_backend_sign_of_life(probe->backend, probe->claimed_run, &missed))
            dd_say("warning: cannot give a sign of life: %s", missed.message);
        probe->last_sign_of_life = dd_clock();
    }
    return 0;
}

void probe_init(struct probe *probe, const struct request *request)
{
    *probe = (struct probe){request, {watch_over, probe}, .late_standbys = json_object()};
    probe->pool = (struct dd_pool){request->config, .watch = &probe->watch};
}

void probe_free(struct probe *probe)
{
    dd_pool_free(&probe->pool);
    dd_table_free(&probe->tables[DD_SOURCE]);
    dd_table_free(&probe->tables[DD_TARGET]);
    dd_backend_close(probe->backend);
    json_decref(probe->late_standbys);
}

static int connect_lanes(struct probe *probe, struct comparison *comparison, struct dd_error *err)
{
    const struct dd_definition *definition = &comparison->job->definition;
    const char *connections[DD_COUNT(comparison->lanes)];
    struct dd_session *sessions[DD_COUNT(comparison->lanes)];
    comparison->lane_count = DD_SIDES * (size_t)comparison->pace.lanes;
    for (size_t i = 0; i < comparison->lane_count; i++)
        connections[i] = definition->connection[i % DD_SIDES];
    if (dd_pool_take(&probe->pool, connections, comparison->lane_count, sessions, err))
        return -1;
    for (size_t i = 0; i < comparison->lane_count; i++) {
        sessions[i]->timeout_seconds = definition->timeout_seconds;
        comparison->lanes[i] = (struct lane){sessions[i], i % DD_SIDES, .number = i / DD_SIDES};
    }
    for (enum dd_side side = 0; side < DD_SIDES; side++)
        comparison->side[side].session = comparison->lanes[side].session;
    return 0;
}

/* Returns as dd_backend_claim() does. */
static int claim(struct probe *probe, const json_t *record, const char *run_id,
                 struct dd_error *err)
{
    if (!probe->backend && !(probe->backend = dd_backend_open(probe->request->config, err))) {
        probe->backend_is_down = true;
        return -1;
    }
    int won = dd_backend_claim(probe->backend, record, err);
    probe->claimed_run = won > 0 ? run_id : NULL;
    probe->last_sign_of_life = dd_clock();
    return won;
}

/* Returns 1 to scan, 0 to skip with the reason in `err`, or -1. A standby is reported once. */
static int win_turn(struct probe *probe, const json_t *record, const struct comparison *comparison,
                    struct dd_error *err)
{
    const struct dd_job *job = comparison->job;
    const char *source = job->definition.connection[DD_SOURCE];
    if (!job->run_id || probe->request->explain)
        return 1;
    const enum readiness readiness =
        standby_readiness(comparison->side[DD_SOURCE].session, job->window_end, err);
    if (readiness == READY)
        return probe->request->claim ? claim(probe, record, job->run_id, err) : 1;
    if (readiness == READY_LATE && !dd_json_flag(probe->late_standbys, source)) {
        dd_json_set(probe->late_standbys, source, json_true());
        return -1;
    }
    return readiness == READINESS_UNKNOWN ? -1 : 0;
}

/* With no reader to count on, an attempt that stayed RUNNING would hold its slot for hours. */
static void give_up_claim(struct probe *probe, json_t *result)
{
    struct dd_error err = {0};
    dd_json_set(result, "interrupted", json_true());
    if (probe->claimed_run && dd_backend_finish(probe->backend, result, &err))
        dd_report(&err);
}

static void deliver(struct probe *probe, const json_t *record, json_t *result)
{
    const bool interrupted =
        dd_status_of(result) == DD_ERROR && (dd_stop_signal() || dd_output_broken());
    dd_hide_passwords(result);
    if (interrupted)
        give_up_claim(probe, result);
    report(result);
    if (!interrupted && probe->claimed_run && dd_output_broken()) {
        json_auto_t *undelivered =
            dd_result_new(record, DD_ERROR, "interrupted: the result could not be written");
        give_up_claim(probe, undelivered);
    }
    probe->claimed_run = NULL;
}

static int run(struct probe *probe, const json_t *record, struct comparison *comparison,
               struct dd_error *err)
{
    const struct dd_definition *definition = &comparison->job->definition;
    struct verdict verdict DD_CLEANUP(verdict_free) = {0};
    verdict_init(&verdict, definition);
    if (probe->request->explain)
        return compare_explain(comparison, probe->tables, &verdict, err);

    struct row_printer printer DD_CLEANUP(row_printer_free) = {comparison,
                                                               .values = probe->request->values};
    const dd_instant started_at = dd_now();
    compare(comparison, probe->tables, definition->print_rows ? &printer : NULL, &verdict);
    dd_pool_return(&probe->pool); /* now, in case the reader is slow and a link keeps writers out */
    row_printer_flush(&printer);
    json_auto_t *result = verdict_result(&verdict, record);
    if (comparison->job->run_id)
        dd_json_set_text(result, "started_at", dd_instant_text(started_at).text);
    if (comparison->cutoff != DD_NO_INSTANT)
        dd_json_set_text(result, "cutoff", dd_instant_text(comparison->cutoff).text);
    deliver(probe, record, result);
    return row_printer_write_text(&printer, err);
}

static int connect_claim_run(struct probe *probe, const json_t *record, const struct dd_job *job,
                             struct dd_error *err)
{
    struct comparison comparison DD_CLEANUP(comparison_free) = {
        job, probe->request->pace, &probe->progress, .cutoff = DD_NO_INSTANT};
    if (connect_lanes(probe, &comparison, err))
        return -1;
    int won = win_turn(probe, record, &comparison, err);
    if (won == 0) {
        /* Cron wants silence, but a person would take it for a pass. */
        const char *trigger = dd_json_text(record, "trigger");
        if (dd_text_is(trigger, "REMEDIATION") || dd_text_is(trigger, "MANUAL"))
            dd_say("%s: skipped: %s", job->definition.check, err->message);
        json_auto_t *skipped = dd_result_new(record, DD_SKIPPED, err->message);
        deliver(probe, record, skipped);
    }
    return won > 0 ? run(probe, record, &comparison, err) : won;
}

int probe_record(json_t *record, void *context, struct dd_error *err)
{
    struct probe *probe = context;
    const struct request *request = probe->request;
    if (!dd_record_is(record, "job") && !dd_record_is(record, "definition")) {
        report(record);
        return dd_refuse_empty_manifest(record, err);
    }
    struct dd_job job;
    if (request_apply(request, record, &job, err))
        return -1;
    if (request->claim && dd_status_of(json_object_get(record, "preflight")) != DD_PASS) {
        dd_hint(err, "pipe it through ddpreflight first");
        return dd_refuse(err, "%s: --claim needs a preflighted job", job.definition.check);
    }
    /* An outage was reported once; its other jobs simply stay due. */
    const bool claims = request->claim && job.run_id && !request->explain;
    if (dd_pool_is_down(&probe->pool, job.definition.connection[DD_SOURCE]) ||
        dd_pool_is_down(&probe->pool, job.definition.connection[DD_TARGET]) ||
        (claims && probe->backend_is_down))
        return 0;
    int failed = connect_claim_run(probe, record, &job, err);
    dd_pool_return(&probe->pool);
    return failed;
}
