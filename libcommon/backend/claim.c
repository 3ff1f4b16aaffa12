#include "libcommon/backend/claim.h"

#include "libcommon/backend/attempt.h"
#include "libcommon/backend/backend.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/record/record.h"

/* Returns the function's answer. An outage names no record, so that it is one distinct error. */
static json_t *submit(struct dd_backend *backend, const char *sql, const json_t *record,
                      struct dd_error *err)
{
    json_auto_t *attempt = dd_record_is(record, "acceptance") ? dd_acceptance_encode(record, err)
                                                              : dd_attempt_encode(record, err);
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

int dd_backend_claim(struct dd_backend *backend, const json_t *job, struct dd_error *err)
{
    if (!dd_text_is(dd_json_text(json_object_get(job, "preflight"), "status"), "PASS")) {
        dd_hint(err, "pipe it through ddpreflight first");
        return dd_refuse(err, "cannot claim a job that has not passed its preflight");
    }
    json_auto_t *answer = submit(backend, "SELECT dd_claim($1)", job, err);
    if (!answer)
        return -1;
    const char *skipped = dd_json_text(answer, "skipped");
    if (skipped)
        dd_error_set(err, DD_EXIT_OK, "%s", skipped);
    return !skipped;
}

int dd_backend_sign_of_life(struct dd_backend *backend, const char *run_id, struct dd_error *err)
{
    json_auto_t *run = json_object();
    dd_json_set_text(run, "run_id", run_id);
    json_auto_t *rows = dd_backend_call(backend, DD_WRITE, "SELECT dd_sign_of_life($1)", run, err);
    return rows ? 0 : -1;
}

int dd_backend_finish(struct dd_backend *backend, json_t *result, struct dd_error *err)
{
    json_auto_t *answer = submit(backend, "SELECT dd_finish($1)", result, err);
    if (!answer)
        return -1;
    const char *skipped = dd_json_text(answer, "skipped");
    if (skipped) {
        dd_json_set_text(result, "status", dd_status_name(DD_SKIPPED));
        dd_json_set_text(result, "reason", skipped);
        return 0;
    }
    dd_json_set(result, "coverage", json_incref(json_object_get(answer, "coverage")));
    if (dd_json_flag(answer, "unconfirmed"))
        dd_json_set(result, "unconfirmed", json_true());
    return 0;
}

int dd_backend_accept(struct dd_backend *backend, json_t *acceptance, struct dd_error *err)
{
    json_auto_t *answer = submit(backend, "SELECT dd_accept($1)", acceptance, err);
    if (!answer)
        return -1;
    dd_json_set(acceptance, "coverage", json_incref(json_object_get(answer, "coverage")));
    return 0;
}

json_t *dd_backend_recall_fingerprints(struct dd_backend *backend, const json_t *job,
                                       struct dd_error *err)
{
    json_auto_t *asked = json_object();
    dd_json_set_text(asked, "check_id", dd_json_text(job, "check_id"));
    dd_json_set_text(asked, "run_id", dd_json_text(job, "run_id"));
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
