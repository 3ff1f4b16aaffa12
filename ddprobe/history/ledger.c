#include "ddprobe/history/ledger.h"

#include "ddprobe/history/overlap.h"
#include "libcommon/core/json.h"

static bool is_first_window(const struct dd_job *job)
{
    return job->definition.initial_full_scan && job->window_start == DD_NO_INSTANT &&
           job->window_end != DD_NO_INSTANT;
}

/* A confirmation proves nothing unless the FAIL before it saw every difference. */
static void lift_limit(struct dd_definition *definition)
{
    if (definition->confirm_after_seconds && !definition->print_rows && definition->limit &&
        definition->limit < FINGERPRINT_LIMIT)
        definition->limit = FINGERPRINT_LIMIT;
}

static int prepare(struct ledger *ledger, const struct run *run, const json_t *record,
                   struct claims *claims, struct dd_error *err)
{
    struct dd_job *job = &ledger->job;
    if (stall_decode(&ledger->stall, record, err))
        return -1;
    if (job->audit && claims->run_id)
        lift_limit(&job->definition);
    if (job->audit)
        return audit_begin(&ledger->audit, job, record, claims, ledger->verdict, err);
    if (!is_first_window(job) || !job->definition.initial_overlap)
        return 0;
    if (overlap_find(run, &job->window_start, err))
        return -1;
    ledger->starts_at_overlap = job->window_start != DD_NO_INSTANT;
    return 0;
}

/* If a stall cannot be ruled out, the checks that passed are undecided again, and so ERRORs. */
static int look_for_stall(void *context, const struct scope *scope,
                          struct dd_session *const sessions[DD_SIDES], struct dd_error *err)
{
    struct ledger *ledger = context;
    if (stall_judge(&ledger->stall, scope, sessions, ledger->verdict, err) == 0)
        return 0;
    for (enum dd_check check = DD_CHECK_ROW_COUNT; check < DD_CHECK_COUNT; check++)
        ledger->verdict->checks[check].decided = false;
    return dd_wrap(err, "cannot tell whether the copy has stalled");
}

void ledger_compare(struct ledger *ledger, const struct run *run, const json_t *record,
                    struct claims *claims, struct verdict *verdict)
{
    struct dd_error err = {0};
    ledger->job = *run->job;
    ledger->verdict = verdict;
    if (prepare(ledger, run, record, claims, &err)) {
        verdict_on_error(verdict, &err);
        return;
    }

    const struct witness witness = audit_witness(&ledger->audit);
    const struct scope_visitor afterwards = {.visit = look_for_stall, .context = ledger};
    struct run own = *run;
    own.job = &ledger->job;
    own.afterwards = &afterwards;
    if (ledger->job.audit && !ledger->job.definition.strict)
        own.witness = &witness;
    compare(&own, verdict);

    if (ledger->job.audit)
        audit_end(&ledger->audit, claims, verdict);
    if (is_first_window(&ledger->job) && !ledger->job.definition.initial_overlap &&
        verdict_status(verdict) == DD_FAIL)
        overlap_explain_failure(run, verdict);
}

void ledger_annotate(const struct ledger *ledger, json_t *result)
{
    stall_annotate(&ledger->stall, result);
    audit_annotate(&ledger->audit, result);
    if (ledger->starts_at_overlap)
        dd_json_set_text(result, "overlap_start", dd_instant_text(ledger->job.window_start).text);
}

void ledger_free(struct ledger *ledger)
{
    audit_free(&ledger->audit);
}
