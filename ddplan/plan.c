#include "ddplan/plan.h"

#include "ddplan/jobs.h"
#include "ddplan/listing.h"
#include "libcommon/core/json.h"
#include "libcommon/core/signals.h"
#include "libcommon/core/text.h"
#include "libcommon/record/output.h"

#include "ddplan/sql/plan.sql.h"
#include "ddplan/sql/run.sql.h"

/* Takes over the job. */
static int print_job(json_t *job, struct dd_error *err)
{
    json_auto_t *owned = job;
    if (add_run_id(owned, err))
        return -1;
    print_run(owned);
    return 0;
}

/* Merges the first attempts with the further ones; each list is in order. */
static int print_jobs(const struct request *request, const struct revision *revision,
                      struct dd_error *err)
{
    dd_instant due[CATCH_UP_LIMIT];
    size_t count = first_attempts(&revision->schedule, request->mode, due), printed = 0;
    enum trigger first = request->mode == MODE_FORCE ? TRIGGER_MANUAL : TRIGGER_SCHEDULED;
    for (size_t i = 0; i <= json_array_size(revision->slots); i++) {
        const json_t *item = json_array_get(revision->slots, i);
        struct slot slot = {.at = INT64_MAX};
        if (item && slot_decode(item, &slot, err))
            return -1;
        while (printed < count && due[printed] < slot.at)
            if (print_job(first_job(revision, due[printed++], first), err))
                return -1;
        enum trigger trigger = next_attempt(&revision->schedule, request->mode, &slot);
        if (trigger && print_job(next_job(revision, item, trigger, request->reference), err))
            return -1;
    }
    return 0;
}

static void print_abandoned(const json_t *rows)
{
    dd_json_each(rows, row)
        dd_json_each(json_object_get(row, "slots"), item) {
            json_auto_t *result = abandoned_result(json_object_get(row, "identity"), item);
            if (result)
                print_run(result);
        }
}

/* A retired revision also comes up for having a run to retire, which is no match. */
static bool has_match(const struct request *request, const json_t *rows)
{
    dd_json_each(rows, row)
        if (request->run_id || request->versioned ||
            dd_json_flag(json_object_get(row, "identity"), "current"))
            return true;
    return false;
}

static int check_failed(const struct ledger *ledger, struct dd_error *err)
{
    json_auto_t *rows = ledger_select(ledger, run_sql, err);
    const char *status = dd_json_text(json_array_get(rows, 0), "status");
    if (!rows)
        return -1;
    if (dd_text_is(status, "FAIL") || dd_text_is(status, "ERROR"))
        return 0;
    return dd_refuse(err, "run %s is %s; only a FAIL or an ERROR is remediated",
                     ledger->request->run_id, status);
}

int print_plan(const struct ledger *ledger, struct dd_error *err)
{
    if (ledger->request->mode == MODE_REMEDIATE && check_failed(ledger, err))
        return -1;
    json_auto_t *rows = ledger_ask(ledger, plan_sql, NULL, err);
    if (!rows)
        return -1;
    print_abandoned(rows);
    dd_json_each(rows, row) {
        struct revision DD_CLEANUP(revision_free) revision = {0};
        if (dd_stop_signal())
            return dd_fail(err, "stopped by %s", dd_stop_signal_name());
        if (revision_decode(row, &revision, err) || print_jobs(ledger->request, &revision, err))
            dd_report(err);
    }
    return has_match(ledger->request, rows) ? 0 : ledger_no_match(ledger, err);
}

int print_inspection(const struct ledger *ledger, struct dd_error *err)
{
    json_auto_t *rows = ledger_select(ledger, run_sql, err);
    if (!rows)
        return -1;
    const json_t *run = json_array_get(rows, 0);
    json_auto_t *job = revision_record("job", json_object_get(run, "identity"));
    add_fields(job, json_object_get(run, "job"));
    dd_json_remove(job, "run_id");
    print_run(job);
    return 0;
}
