#include "ddprobe/history/history.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "ddprobe/history/fingerprints.h"
#include "libcommon/backend/claim.h"
#include "libcommon/core/json.h"

bool history_has_fingerprints(const struct dd_job *job)
{
    const struct dd_definition *definition = &job->definition;
    return dd_lag_allowance(definition) > 0 && dd_rows_may_be_pending(definition);
}

struct review {
    struct history *history;
    struct tally *tally;
    struct fingerprints fingerprints;
};

static int review_difference(void *context, const struct difference *difference,
                             struct dd_error *err)
{
    struct review *review = context;
    enum finding finding = difference->finding;
    if (fingerprints_see(&review->fingerprints, difference, &finding, err))
        return -1;
    review->history->stuck += finding_is_drift(finding) && difference->finding > FOUND_UNPROVEN;
    return tally_worsen(review->tally, difference, finding, err);
}

static int review_differences(struct history *history, struct comparison *comparison,
                              const json_t *record, struct dd_backend *backend,
                              struct dd_error *err)
{
    const struct dd_job *job = comparison->run.job;
    const struct findings *findings = &comparison->verdict.findings;
    const bool saw_all = findings_are_complete(findings);
    struct review review = {
        .history = history,
        .tally = &comparison->tally,
        .fingerprints.allowance = dd_lag_allowance(&job->definition) * DD_SECOND,
        .fingerprints.key_is_row = comparison_key_is_row(comparison),
    };
    struct fingerprints *fingerprints = &review.fingerprints;
    json_auto_t *recalled = dd_backend_recall_fingerprints(backend, record, err);
    int failed = !recalled || fingerprints_open(fingerprints, recalled, err);
    const dd_instant now = fingerprints->now;
    fingerprints->now -= (dd_instant)((dd_clock() - comparison->began) * DD_SECOND);
    failed = failed || tally_each(&comparison->tally, review_difference, &review, err);
    if (!failed && comparison->run.has_ledger) {
        json_auto_t *seen = fingerprints_close(fingerprints, saw_all, now);
        dd_json_set_text(seen, "run_id", job->run_id);
        failed = dd_backend_store_fingerprints(backend, seen, err);
    }
    if (!failed && findings->found[FOUND_UNDATED])
        history->proven_as_of = fingerprints->proven_as_of;
    fingerprints_free(fingerprints);
    return failed ? dd_wrap(err, "cannot hold the differences against the last run's") : 0;
}

static void say_stuck(int64_t stuck, struct verdict *verdict)
{
    struct dd_buf headline = {0};
    if (verdict->headline)
        dd_buf_addf(&headline, "%s; ", verdict->headline);
    dd_buf_addf(&headline, "the copy is stuck: %" PRId64 " %s not moved since an earlier run",
                stuck, stuck == 1 ? "row has" : "rows have");
    free(verdict->headline);
    verdict->headline = headline.data;
}

/* A window that passes is never run again, so only an audit's stamped rows are followed up. */
static bool has_rows_to_follow(const struct comparison *comparison)
{
    const struct verdict *verdict = &comparison->verdict;
    if (!comparison->tally.kept || verdict_status(verdict) == DD_ERROR)
        return false;
    return comparison->run.job->audit || verdict_status(verdict) != DD_PASS;
}

static void judge(struct history *history, struct comparison *comparison, const json_t *record,
                  struct dd_backend *backend)
{
    struct verdict *verdict = &comparison->verdict;
    struct dd_session *const sessions[] = {run_session(&comparison->run, DD_SOURCE),
                                           run_session(&comparison->run, DD_TARGET)};
    struct dd_error err = {0};
    if (stall_decode(&history->stall, record, &err)) {
        verdict_on_doubt(verdict, &err);
        return;
    }
    if (!comparison->has_scope)
        return;
    if (has_rows_to_follow(comparison)) {
        const bool failed = review_differences(history, comparison, record, backend, &err);
        verdict_on_search(verdict, &comparison->pairing, false);
        if (failed && verdict_status(verdict) != DD_FAIL)
            verdict_on_doubt(verdict, &err);
    }
    if (stall_judge(&history->stall, &comparison->scope, sessions, verdict, &err)) {
        dd_wrap(&err, "cannot tell whether the copy has stalled");
        verdict_on_doubt(verdict, &err);
    }
    if (history->stuck)
        say_stuck(history->stuck, verdict);
}

void history_judge(struct history *history, struct comparison *comparison, const json_t *record,
                   struct dd_backend *backend)
{
    const struct run *run = &comparison->run;
    judge(history, comparison, record, backend);
    if (run->job->run_id && run->job->audit)
        history->busy_seconds = run_source_seconds(run) - comparison->busy_before;
}

void history_annotate(const struct history *history, json_t *result)
{
    stall_annotate(&history->stall, result);
    if (history->busy_seconds > 0)
        dd_json_set(result, "busy_seconds", json_real(ceil(history->busy_seconds * 1000) / 1000));
    if (history->stuck)
        dd_json_set(json_object_get(result, "rows"), "stuck", json_integer(history->stuck));
    if (history->proven_as_of && dd_status_of(result) == DD_PENDING)
        dd_json_set_text(result, "proven_as_of", dd_instant_text(history->proven_as_of).text);
}
