#include "libcommon/backend/claim.h"

#include "libcommon/backend/attempt.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/record/record.h"

/* Returns the function's answer. An outage names no record, so that it is one distinct error. */
static json_t *submit(struct dd_backend *backend, const char *sql, const json_t *record,
                      const json_t *attempt, struct dd_error *err)
{
    json_auto_t *rows = attempt ? dd_backend_call(backend, DD_WRITE, sql, attempt, err) : NULL;
    if (rows)
        return json_incref(json_array_get(rows, 0));
    if (attempt && dd_backend_is_down(backend))
        return NULL;
    const char *check = dd_json_text(record, "check");
    const char *run_id = dd_json_text(record, "run_id");
    err->exit = DD_EXIT_ERROR;
    dd_wrap(err, "%s: the backend refuses run %s", check ? check : "a record",
            run_id ? run_id : "without a run_id");
    return NULL;
}

enum dd_claim dd_backend_claim(struct dd_backend *backend, const json_t *job, struct dd_error *err)
{
    if (!dd_text_is(dd_json_text(json_object_get(job, "preflight"), "status"), "PASS")) {
        dd_hint(err, "pipe it through ddpreflight first");
        dd_refuse(err, "cannot claim a job that has not passed its preflight");
        return DD_CLAIM_FAILED;
    }
    json_auto_t *attempt = dd_attempt_encode(job, err);
    json_auto_t *answer = submit(backend, "SELECT dd_claim($1)", job, attempt, err);
    if (!answer)
        return DD_CLAIM_FAILED;
    if (!dd_json_text(answer, "skipped"))
        return DD_CLAIM_WON;
    dd_error_set(err, DD_EXIT_OK, "%s", dd_json_text(answer, "skipped"));
    return dd_json_flag(answer, "covered") ? DD_CLAIM_NEEDLESS : DD_CLAIM_LOST;
}

int dd_backend_sign_of_life(struct dd_backend *backend, const char *run_id, struct dd_error *err)
{
    json_auto_t *run = json_object();
    dd_json_set_text(run, "run_id", run_id);
    json_auto_t *rows = dd_backend_call(backend, DD_WRITE, "SELECT dd_sign_of_life($1)", run, err);
    return rows ? 0 : -1;
}

/* A record that was stored twice keeps what the first time said of the check before it. */
static void add_state(json_t *record, const json_t *answer)
{
    dd_json_set(record, "coverage", json_incref(json_object_get(answer, "coverage")));
    if (!json_object_get(record, "was_failing"))
        dd_json_set(record, "was_failing", json_boolean(dd_json_flag(answer, "was_failing")));
    dd_json_set(record, "tap_failing", json_boolean(dd_json_flag(answer, "tap_failing")));
}

int dd_backend_finish(struct dd_backend *backend, json_t *result, json_t **left_over,
                      struct dd_error *err)
{
    json_auto_t *attempt = dd_attempt_encode(result, err);
    json_auto_t *answer = submit(backend, "SELECT dd_finish($1)", result, attempt, err);
    if (!answer)
        return -1;
    const char *skipped = dd_json_text(answer, "skipped");
    if (skipped) {
        dd_json_set_text(result, "status", dd_status_name(DD_SKIPPED));
        dd_json_set_text(result, "reason", skipped);
        if (dd_json_flag(result, "audit")) /* it has been compared, so none is owed */
            dd_json_set(result, "covered", json_true());
        return 0;
    }
    add_state(result, answer);
    const enum dd_status status = dd_status_of(result);
    if (dd_json_flag(answer, "unconfirmed"))
        dd_json_set(result, "unconfirmed", json_true());
    if (!dd_json_flag(answer, "proves"))
        dd_json_remove(result, "proven_as_of");
    /* An audit's parts are one incident, which only the last of them to pass may end. */
    if (dd_json_flag(answer, "others_fail") && (status == DD_PASS || status == DD_PENDING))
        dd_json_set(result, "unannounced", json_true());
    if (left_over)
        *left_over = json_incref(json_object_get(answer, "left_over"));
    return 0;
}

int dd_backend_accept(struct dd_backend *backend, json_t *acceptance, struct dd_error *err)
{
    json_auto_t *encoded = dd_acceptance_encode(acceptance, err);
    json_auto_t *answer = submit(backend, "SELECT dd_accept($1)", acceptance, encoded, err);
    if (!answer)
        return -1;
    add_state(acceptance, answer);
    return 0;
}

json_t *dd_backend_list_members(struct dd_backend *backend, const json_t *job, json_t *members,
                                struct dd_error *err)
{
    json_auto_t *attempt = dd_attempt_encode(job, err);
    if (attempt)
        dd_json_set(attempt, "members", json_incref(members));
    json_auto_t *answer = submit(backend, "SELECT dd_list_members($1)", job, attempt, err);
    return json_incref(json_object_get(answer, "left_over"));
}

json_t *dd_backend_recall_fingerprints(struct dd_backend *backend, const json_t *job,
                                       struct dd_error *err)
{
    json_auto_t *asked = json_object();
    json_t *run = json_object();
    dd_json_set(asked, "run", run);
    dd_json_set_text(run, "check_id", dd_json_text(job, "check_id"));
    dd_json_set_text(run, "scheduled_for", dd_json_text(job, "scheduled_for"));
    dd_json_set(run, "audit", json_boolean(dd_json_flag(job, "audit")));
    dd_json_set(run, "part_id", json_integer(dd_json_integer(job, "part_id", 0)));
    json_auto_t *rows =
        dd_backend_call(backend, DD_READ, "SELECT dd_recall_fingerprints($1)", asked, err);
    return json_incref(json_array_get(rows, 0));
}

int dd_backend_store_fingerprints(struct dd_backend *backend, const json_t *seen,
                                  struct dd_error *err)
{
    json_auto_t *rows =
        dd_backend_call(backend, DD_WRITE, "SELECT dd_store_fingerprints($1)", seen, err);
    return rows ? 0 : -1;
}
