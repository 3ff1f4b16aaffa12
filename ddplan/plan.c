/*
 * Planning asks the backend twice. The first query, one for each mode, names the slots that may
 * need another attempt. The second describes those slots and their revisions, and schedule.c
 * decides from that. No lock is taken: if the plan is out of date by the time a job is claimed,
 * the claim is lost and nothing is scanned.
 */
#include "ddplan/plan.h"

#include "ddplan/jobs.h"
#include "ddplan/listing.h"
#include "libcommon/core/json.h"
#include "libcommon/core/program.h"
#include "libcommon/core/signals.h"
#include "libcommon/core/text.h"
#include "libcommon/record/output.h"

#include "ddplan/sql/plan.sql.h"
#include "ddplan/sql/slots_audit.sql.h"
#include "ddplan/sql/slots_blocking.sql.h"
#include "ddplan/sql/slots_current.sql.h"
#include "ddplan/sql/slots_due.sql.h"
#include "ddplan/sql/slots_of_run.sql.h"

static const char *const slot_queries[MODE_COUNT] = {
    [MODE_DUE] = slots_due_sql,           [MODE_FORCE] = slots_current_sql,
    [MODE_AUDIT] = slots_audit_sql,       [MODE_REMEDIATE] = slots_of_run_sql,
    [MODE_BLOCKING] = slots_blocking_sql,
};

static int print_job(const struct revision *revision, const struct attempt *attempt,
                     struct dd_error *err)
{
    if (attempt->trigger == TRIGGER_NONE)
        return 0;
    json_auto_t *job = job_new(revision, attempt, err);
    if (!job)
        return -1;
    print_run(job);
    return 0;
}

/* `room` is what the first attempts leave of CATCH_UP_LIMIT, so old failures starve no window. */
static struct attempt further_attempt(const struct request *request,
                                      const struct schedule *schedule,
                                      const struct known_slot *known, size_t *room)
{
    struct attempt attempt = {
        .trigger = next_attempt(schedule, request->mode, &known->slot),
        .slot = known->slot.at,
        .follows = known,
        .reference = request->reference,
    };
    if (attempt.trigger == TRIGGER_NONE && request->mode == MODE_DUE && *room &&
        is_due_by_retry_failed(schedule, &known->slot)) {
        attempt.trigger = TRIGGER_RETRY;
        --*room;
    }
    return attempt;
}

/* Merges the first attempts with the further ones; each list is in order. */
static int print_windows(const struct request *request, const struct revision *revision,
                         struct dd_error *err)
{
    dd_instant due[CATCH_UP_LIMIT];
    const size_t due_count = first_attempts(&revision->schedule, request->mode, due);
    const struct known_slot *known = revision->windows, *end = known + revision->window_count;
    size_t next_due = 0, room = CATCH_UP_LIMIT - due_count;
    while (next_due < due_count || known < end) {
        struct attempt attempt = {0};
        if (next_due < due_count && (known == end || due[next_due] < known->slot.at)) {
            attempt.trigger = request->mode == MODE_FORCE ? TRIGGER_MANUAL : TRIGGER_SCHEDULED;
            attempt.slot = due[next_due++];
        } else {
            attempt = further_attempt(request, &revision->schedule, known++, &room);
        }
        if (print_job(revision, &attempt, err))
            return -1;
    }
    return 0;
}

static int print_audit(const struct request *request, const struct revision *revision,
                       struct dd_error *err)
{
    const struct slot *latest = revision->audit ? &revision->audit->slot : NULL;
    struct attempt attempt = {
        .audit = true, .follows = revision->audit, .reference = request->reference};
    attempt.trigger = next_audit(&revision->schedule, request->mode, latest, &attempt.slot);
    return print_job(revision, &attempt, err);
}

static int check_force(const struct request *request, const struct revision *revision,
                       struct dd_error *err)
{
    const struct schedule *schedule = &revision->schedule;
    if (request->mode != MODE_FORCE || schedule->retired)
        return 0;
    if (schedule->current == DD_NO_INSTANT) {
        dd_say("%s has no window to force; 'ddrun --audit --record' audits it now",
               revision->definition.check);
        return 0;
    }
    if (request->backfill || !schedule->span_count ||
        schedule->current >= schedule->attempted[0].first)
        return 0;
    dd_hint(err, "add --backfill to move the watermark back, and make every slot since then due");
    return dd_refuse(err, "%s: the slot %s is before this revision's first, %s",
                     revision->definition.check, dd_instant_text(schedule->current).text,
                     dd_instant_text(schedule->attempted[0].first).text);
}

static int print_revision(const struct request *request, const json_t *row, struct dd_error *err)
{
    struct revision DD_CLEANUP(revision_free) revision = {0};
    if (revision_decode(row, &revision, err) || check_force(request, &revision, err) ||
        print_windows(request, &revision, err))
        return -1;
    return print_audit(request, &revision, err);
}

static void print_abandoned(const json_t *rows)
{
    dd_json_each(rows, row)
        dd_json_each(json_object_get(row, "slots"), item) {
            json_auto_t *result = abandoned_result(json_object_get(row, "revision"), item);
            if (result)
                print_run(result);
        }
}

/* A retired revision also comes up for having a run to retire, which is no match. */
static bool has_match(const struct request *request, const json_t *rows)
{
    dd_json_each(rows, row)
        if (request->versioned || dd_json_flag(json_object_get(row, "revision"), "current"))
            return true;
    return false;
}

static json_t *ask_for_plan(const struct ledger *ledger, struct dd_error *err)
{
    json_t *slots = ledger_ask(ledger, slot_queries[ledger->request->mode], NULL, err);
    if (!slots)
        return NULL;
    json_auto_t *wanted = json_object();
    dd_json_set(wanted, "slots", slots);
    return ledger_ask(ledger, plan_sql, wanted, err);
}

int print_plan(const struct ledger *ledger, struct dd_error *err)
{
    const char *status = dd_json_text(ledger->run, "status");
    if (status && !dd_text_is(status, "FAIL") && !dd_text_is(status, "ERROR"))
        return dd_refuse(err, "run %s is %s; only a FAIL or an ERROR is remediated",
                         ledger_run_id(ledger), status);
    json_auto_t *rows = ask_for_plan(ledger, err);
    if (!rows)
        return -1;
    print_abandoned(rows);
    dd_json_each(rows, row) {
        if (dd_stop_signal())
            return dd_fail(err, "stopped by %s", dd_stop_signal_name());
        if (print_revision(ledger->request, row, err))
            dd_report(err);
    }
    return has_match(ledger->request, rows) ? 0 : ledger_no_match(ledger, err);
}

static json_t *record_of(const char *kind, const json_t *row)
{
    return attempt_record(kind, json_object_get(row, "revision"), json_object_get(row, "attempt"));
}

void print_inspection(const struct ledger *ledger)
{
    json_auto_t *job = record_of("job", ledger->run);
    dd_json_remove(job, "run_id");
    dd_json_set(job, "inspect", json_true());
    const char *source_seen = dd_json_text(ledger->run, "source_seen");
    if (source_seen)
        dd_json_set_text(job, "source_seen", source_seen);
    print_run(job);
}

static void print_acceptance(const json_t *row, const char *reference)
{
    const json_t *outcome = json_object_get(row, "outcome");
    json_auto_t *record = record_of("acceptance", row);
    if (!dd_text_is(dd_json_text(outcome, "status"), "FAIL")) {
        dd_say("%s: run %s is an ERROR, and only a FAIL is accepted; remediate it instead",
               dd_json_text(record, "check"), dd_json_text(record, "run_id"));
        dd_exit_raise(DD_EXIT_ERROR);
        return;
    }
    dd_json_remove(record, "rerun_of_run_id");
    dd_json_set_text(record, "reason", dd_json_text(outcome, "reason"));
    dd_json_set_text(record, "remediation_reference", reference);
    dd_json_set(record, "accepted", json_true());
    print_run(record);
}

/* An alert may name a run that retries have since followed. The last of them is accepted. */
int print_acceptances(const struct ledger *ledger, struct dd_error *err)
{
    const char *status = dd_json_text(ledger->run, "status");
    if (status && !dd_text_is(status, "FAIL"))
        return dd_refuse(err, "run %s is %s; only a FAIL is accepted", ledger_run_id(ledger),
                         status);
    json_auto_t *rows = ask_unresolved(ledger, err);
    if (!rows)
        return -1;
    if (ledger->run && json_array_size(rows) == 0)
        return dd_refuse(err, "run %s is already resolved", ledger_run_id(ledger));
    dd_json_each(rows, row)
        print_acceptance(row, ledger->request->reference);
    return 0;
}
