#include "ddprobe/probe.h"

#include <stdlib.h>

#include "ddprobe/history/ledger.h"
#include "ddprobe/output/result.h"
#include "ddprobe/output/rows.h"
#include "ddprobe/output/text.h"
#include "ddprobe/repair/repair.h"
#include "ddprobe/structure/remarks.h"
#include "libcommon/core/json.h"
#include "libcommon/core/program.h"
#include "libcommon/core/signals.h"
#include "libcommon/core/text.h"
#include "libcommon/record/manifest.h"
#include "libcommon/record/output.h"
#include "libcommon/settings/settings.h"

static int watch_over(void *context, struct dd_error *err)
{
    struct probe *probe = context;
    if (dd_output_broken())
        return dd_fail(err, "interrupted: standard output was closed or is full");
    if (probe->supervisor)
        probe->supervisor->tick(probe->supervisor->context, &probe->progress);
    else
        progress_draw(&probe->progress);
    claim_keep_alive(&probe->claims);
    return 0;
}

void probe_init(struct probe *probe, const struct request *request)
{
    *probe = (struct probe){
        .request = request,
        .watch = {.check = watch_over, .context = probe},
        .pool = {.config = request->config, .watch = &probe->watch},
        .claims = {.config = request->config},
    };
}

void probe_free(struct probe *probe)
{
    dd_pool_free(&probe->pool);
    dd_table_free(&probe->tables[DD_SOURCE]);
    dd_table_free(&probe->tables[DD_TARGET]);
    claims_free(&probe->claims);
    standbys_free(&probe->standbys);
}

/* Returns 1 to scan, 0 to skip with the reason in `err`, or -1. A standby is reported once. */
static int win_turn(struct probe *probe, const json_t *record, const struct run *run,
                    struct dd_error *err)
{
    const struct dd_job *job = run->job;
    const char *source = job->definition.connection[DD_SOURCE];
    const enum readiness readiness = standby_readiness(&probe->standbys, run, err);
    if (readiness == READY)
        return probe->request->claim && job->run_id
                   ? claim_take(&probe->claims, record, job->run_id, err)
                   : 1;
    if (readiness == READY_LATE && standby_first_report(&probe->standbys, source))
        return -1;
    return readiness == READINESS_UNKNOWN ? -1 : 0;
}

static void deliver(struct probe *probe, const json_t *record, json_t *result)
{
    const bool interrupted =
        dd_status_of(result) == DD_ERROR && (dd_stop_signal() || dd_output_broken());
    dd_hide_passwords(result);
    if (interrupted)
        claim_give_up(&probe->claims, result);
    if (probe->supervisor)
        probe->supervisor->take(probe->supervisor->context, result);
    else
        report(result);
    if (!interrupted && probe->claims.run_id && dd_output_broken()) {
        json_auto_t *undelivered =
            dd_result_new(record, DD_ERROR, "interrupted: the result could not be written");
        claim_give_up(&probe->claims, undelivered);
    }
    probe->claims.run_id = NULL;
}

static int explain(const struct run *run, struct dd_error *err)
{
    char *sql[DD_SIDES] = {NULL};
    if (compare_explain(run, sql, err))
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

static void add_remarks(json_t *result, const struct run *run)
{
    dd_auto_free char *same_table = remark_on_same_table(run);
    dd_auto_free char *counters = remark_on_counters(run);
    result_add_sentence(result, "warnings", same_table);
    result_add_sentence(result, "notes", counters);
}

static json_t *compare_for_result(struct probe *probe, const json_t *record, const struct run *run)
{
    struct verdict verdict DD_CLEANUP(verdict_free) = {0};
    verdict_init(&verdict, &run->job->definition);
    const dd_instant started_at = dd_now();
    struct ledger ledger DD_CLEANUP(ledger_free) = {0};
    ledger_compare(&ledger, run, record, &probe->claims, &verdict);
    json_t *result = result_record(&verdict, record);
    result_stamp(result, started_at);
    ledger_annotate(&ledger, result);
    standby_annotate(&probe->standbys, result);
    if (dd_status_of(result) != DD_ERROR)
        add_remarks(result, run);
    dd_pool_return(&probe->pool); /* now, in case the reader is slow and a link keeps writers out */
    return result;
}

static int compare_and_deliver(struct probe *probe, const json_t *record, struct run run,
                               struct dd_error *err)
{
    const struct dd_definition *definition = &run.job->definition;
    struct row_printer printer DD_CLEANUP(row_printer_free) =
        row_printer_make(definition->check, probe->request->values);
    const struct listener listener = row_printer_listener(&printer);
    run.listener = definition->print_rows ? &listener : NULL;
    json_auto_t *result = compare_for_result(probe, record, &run);
    row_printer_flush(&printer);

    dd_output_hold();
    deliver(probe, record, result);
    const int failed = row_printer_write_text(&printer, err);
    dd_output_release();
    return failed;
}

static int compare_and_repair(struct probe *probe, const json_t *record, struct run run,
                              struct dd_error *err)
{
    struct repair repair DD_CLEANUP(repair_free) = {.excluded = probe->request->exclude};
    const struct listener listener = repair_listener(&repair);
    run.listener = &listener;
    json_auto_t *result = compare_for_result(probe, record, &run);

    dd_output_hold();
    deliver(probe, record, result);
    const int failed = repair_print(&repair, result, err);
    dd_output_release();
    return failed;
}

static void skip(struct probe *probe, const json_t *record, const char *why)
{
    /* Cron wants silence, but a person would take it for a pass. */
    const char *trigger = dd_json_text(record, "trigger");
    if (dd_text_is(trigger, "REMEDIATION") || dd_text_is(trigger, "MANUAL"))
        dd_say("%s: skipped: %s", dd_json_text(record, "check"), why);
    json_auto_t *skipped = dd_result_new(record, DD_SKIPPED, why);
    deliver(probe, record, skipped);
}

/* --connections and -j override the definition's number. */
static struct pace pace_for(const struct request *request, const struct dd_definition *definition)
{
    struct pace pace = request->pace;
    if (definition->connections && request->connections == UNSET && pace.connections == 1)
        pace.connections = definition->connections;
    return pace;
}

static int connect_claim_run(struct probe *probe, const json_t *record, const struct dd_job *job,
                             struct dd_error *err)
{
    struct connections connections;
    if (connections_take(&connections, &probe->pool, &job->definition,
                         pace_for(probe->request, &job->definition), &probe->progress, err))
        return -1;
    const struct run run = {.job = job, .connections = &connections, .tables = probe->tables};
    if (probe->request->explain)
        return explain(&run, err);
    const int won = win_turn(probe, record, &run, err);
    if (won == 0)
        skip(probe, record, err->message);
    if (won <= 0)
        return won;
    return probe->request->repair_sql ? compare_and_repair(probe, record, run, err)
                                      : compare_and_deliver(probe, record, run, err);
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
        (claims && probe->claims.backend_is_down))
        return 0;
    int failed = connect_claim_run(probe, record, &job, err);
    dd_pool_return(&probe->pool);
    return failed;
}
