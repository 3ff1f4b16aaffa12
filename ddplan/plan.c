/*
 * One query describes the selected revisions, and schedule.c decides from that. No lock is taken:
 * if the plan is out of date by the time a job is claimed, the claim is lost and nothing is
 * scanned.
 *
 * All windows come before any audit. The plan holds more parts than there may be time for, so that
 * runs which overlap find some that are free. It is the backend that ends their turn.
 */
#include "ddplan/plan.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "ddplan/gate.h"
#include "ddplan/jobs.h"
#include "ddplan/listing.h"
#include "libcommon/core/json.h"
#include "libcommon/core/program.h"
#include "libcommon/core/signals.h"
#include "libcommon/core/text.h"
#include "libcommon/record/output.h"

#include "ddplan/sql/plan.sql.h"

static const char *const mode_names[MODE_COUNT] = {
    [MODE_DUE] = "due",       [MODE_FORCE] = "force",       [MODE_AUDIT] = "audit",
    [MODE_REMEDIATE] = "run", [MODE_BLOCKING] = "blocking",
};

struct plan {
    const struct request *request;
    struct revision *revisions;
    size_t count;
    dd_instant next_window; /* when the first one that this plan leaves out is due */
    json_t *catching_up;    /* the checks with a missed window in it, or with one running */
};

static void plan_free(struct plan *plan)
{
    for (size_t i = 0; i < plan->count; i++)
        revision_free(&plan->revisions[i]);
    free(plan->revisions);
    json_decref(plan->catching_up);
}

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
                                      const struct schedule *schedule, const struct slot *slot,
                                      size_t *room)
{
    struct attempt attempt = {
        .trigger = next_attempt(schedule, request->mode, slot),
        .slot = slot->at,
        .follows = slot,
        .reference = request->reference,
    };
    if (attempt.trigger == TRIGGER_NONE && request->mode == MODE_DUE && *room &&
        is_due_if_room(schedule, slot)) {
        attempt.trigger = TRIGGER_RETRY;
        --*room;
    }
    return attempt;
}

static size_t new_windows(struct plan *plan, const struct revision *revision,
                          dd_instant due[CATCH_UP_LIMIT])
{
    const struct schedule *schedule = &revision->schedule;
    if (schedule->retired || schedule->current == DD_NO_INSTANT)
        return 0;
    if (plan->request->mode == MODE_FORCE) {
        for (size_t i = 0; i < revision->window_count; i++)
            if (revision->windows[i].at == schedule->current)
                return 0;
        due[0] = schedule->current;
        return 1;
    }
    if (plan->request->mode != MODE_DUE)
        return 0;
    const size_t count = first_attempts(schedule, due);
    const dd_instant last = count == CATCH_UP_LIMIT ? due[count - 1] : schedule->current;
    plan->next_window = MIN(plan->next_window, dd_cron_next(&schedule->cron, last));
    bool is_catching_up = count && due[0] < schedule->current;
    for (size_t i = 0; i < revision->window_count; i++)
        is_catching_up |= revision->windows[i].running;
    if (is_catching_up)
        dd_json_set(plan->catching_up, revision->definition.check, json_true());
    return count;
}

/* Merges the first attempts with the further ones; each list is in order. */
static int print_windows(struct plan *plan, const struct revision *revision, struct dd_error *err)
{
    const struct request *request = plan->request;
    dd_instant due[CATCH_UP_LIMIT];
    const size_t due_count = new_windows(plan, revision, due);
    const struct slot *known = revision->windows, *end = known + revision->window_count;
    size_t next_due = 0, room = CATCH_UP_LIMIT - due_count;
    while (next_due < due_count || known < end) {
        struct attempt attempt = {0};
        if (next_due < due_count && (known == end || due[next_due] < known->at)) {
            attempt.trigger = request->mode == MODE_FORCE ? TRIGGER_MANUAL : TRIGGER_SCHEDULED;
            attempt.reaches_back = next_due == 0;
            attempt.slot = due[next_due++];
        } else {
            attempt = further_attempt(request, &revision->schedule, known++, &room);
        }
        if (print_job(revision, &attempt, err))
            return -1;
    }
    return 0;
}

static int print_parts(const struct plan *plan, const struct revision *revision,
                       struct dd_error *err)
{
    const struct request *request = plan->request;
    const struct schedule *schedule = &revision->schedule;
    const struct round round = audit_round(schedule, request->mode);
    const bool yields = request->now == DD_NO_INSTANT && plan->next_window != INT64_MAX;
    const bool is_limited =
        request->mode == MODE_DUE && !dd_text_is(revision->definition.table[DD_SOURCE].table, "*");
    size_t count = 0;
    for (size_t i = 0; i < schedule->part_count && !(is_limited && count == CATCH_UP_LIMIT); i++) {
        struct attempt attempt = {
            .follows = &schedule->parts[i],
            .reference = request->reference,
            .begins_audit = round.is_new,
            .yield_at = yields ? plan->next_window : DD_NO_INSTANT,
        };
        attempt.trigger =
            next_part_attempt(schedule, request->mode, round, attempt.follows, &attempt.slot);
        count += attempt.trigger != TRIGGER_NONE;
        if (print_job(revision, &attempt, err))
            return -1;
    }
    if (request->mode == MODE_AUDIT && count < schedule->part_count)
        dd_say("%s: resuming the audit of %s, in which %zu parts have passed",
               revision->definition.check, dd_instant_text(round.slot).text,
               schedule->part_count - count);
    return 0;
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

/* The check whose last audit began longest ago comes first, so that none waits for ever. */
static int by_last_audit(const void *left, const void *right)
{
    const struct revision *one = left, *other = right;
    const int order = strcmp(dd_json_text_or(one->row, "audit_began", ""),
                             dd_json_text_or(other->row, "audit_began", ""));
    return order ? order : strcmp(one->definition.check, other->definition.check);
}

static int print_jobs(struct plan *plan, const json_t *rows, struct dd_error *err)
{
    dd_json_each(rows, row) {
        if (dd_stop_signal())
            return dd_fail(err, "stopped by %s", dd_stop_signal_name());
        if (!json_object_get(row, "revision"))
            continue;
        struct revision revision = {0};
        if (revision_decode(row, &revision, err) || check_force(plan->request, &revision, err) ||
            print_windows(plan, &revision, err)) {
            dd_report(err);
            revision_free(&revision);
        } else {
            plan->revisions[plan->count++] = revision;
        }
    }
    if (plan->request->mode == MODE_DUE)
        qsort(plan->revisions, plan->count, sizeof *plan->revisions, by_last_audit);
    for (size_t i = 0; i < plan->count; i++) {
        if (dd_stop_signal())
            return dd_fail(err, "stopped by %s", dd_stop_signal_name());
        if (print_parts(plan, &plan->revisions[i], err))
            dd_report(err);
    }
    return 0;
}

static void print_gate_news(const struct plan *plan, const json_t *rows)
{
    dd_json_each(rows, row) {
        struct dd_error err = {0};
        json_auto_t *news = NULL;
        if (json_object_get(row, "coverage") &&
            gate_news(row, plan->request, plan->catching_up, &news, &err))
            dd_report(&err);
        if (news && !dd_output_is_text())
            dd_emit(news);
    }
}

static void print_abandoned(const json_t *rows)
{
    dd_json_each(rows, row)
        dd_json_each(json_object_get(row, "running"), item) {
            json_auto_t *result = abandoned_result(json_object_get(row, "revision"), item);
            if (result)
                print_run(result);
        }
}

/* A retired revision also comes up for having a run to retire, which is no match. */
static bool has_match(const struct request *request, const json_t *rows)
{
    dd_json_each(rows, row)
        if (request->versioned || json_object_get(row, "coverage") ||
            dd_json_flag(json_object_get(row, "revision"), "current"))
            return true;
    return false;
}

int print_plan(const struct ledger *ledger, struct dd_error *err)
{
    const char *status = dd_json_text(ledger->run, "status");
    if (status && !dd_text_is(status, "FAIL") && !dd_text_is(status, "ERROR"))
        return dd_refuse(err, "run %s is %s; only a FAIL or an ERROR is remediated",
                         ledger_run_id(ledger), status);
    json_auto_t *mode = json_object();
    dd_json_set_text(mode, "mode", mode_names[ledger->request->mode]);
    json_auto_t *rows = ledger_ask(ledger, plan_sql, mode, err);
    if (!rows)
        return -1;
    print_abandoned(rows);
    struct plan plan DD_CLEANUP(plan_free) = {
        .request = ledger->request,
        .revisions = dd_alloc(json_array_size(rows) + 1, sizeof *plan.revisions),
        .next_window = INT64_MAX,
        .catching_up = json_object(),
    };
    if (print_jobs(&plan, rows, err))
        return -1;
    print_gate_news(&plan, rows);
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
    json_t *details = json_object_get(ledger->run, "details");
    static const char *const kept[] = {"source_seen", "member", "part"};
    for (size_t i = 0; i < DD_COUNT(kept); i++)
        if (json_object_get(details, kept[i]))
            dd_json_set(job, kept[i], json_incref(json_object_get(details, kept[i])));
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
