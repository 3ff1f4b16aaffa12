#include "ddprobe/claim.h"

#include "libcommon/backend/attempt.h"
#include "libcommon/backend/backlog.h"
#include "libcommon/backend/claim.h"
#include "libcommon/core/json.h"
#include "libcommon/core/program.h"
#include "libcommon/record/output.h"
#include "libcommon/record/part.h"
#include "libcommon/record/record.h"
#include "libcommon/time/instant.h"

enum {
    SIGN_OF_LIFE_SECONDS = 60
};

struct dd_backend *claims_backend(struct claims *claims, struct dd_error *err)
{
    if (!claims->backend)
        claims->backend = dd_backend_open(claims->config, err);
    claims->backend_is_down = !claims->backend;
    return claims->backend;
}

static void keep_for_later(const struct claims *claims, const json_t *result)
{
    struct dd_error err = {0};
    if (dd_backlog_keep(claims->config, result, &err))
        dd_report(&err);
}

int claim_take(struct claims *claims, const json_t *job, const char *run_id, struct dd_error *err)
{
    if (!claims_backend(claims, err))
        return -1;
    const enum dd_claim claim = dd_backend_claim(claims->backend, job, err);
    claims->run_id = claim == DD_CLAIM_WON ? run_id : NULL;
    claims->was_needless = claim == DD_CLAIM_NEEDLESS;
    claims->last_sign_of_life = dd_clock();
    if (claim != DD_CLAIM_FAILED)
        return claim == DD_CLAIM_WON;

    claims->backend_is_down = dd_backend_is_down(claims->backend);
    if (dd_backend_is_in_doubt(claims->backend)) { /* the claim may stand, and must then be ended */
        json_auto_t *result = dd_result_new(job, DD_ERROR, "interrupted: its claim got no answer");
        dd_json_set(result, "interrupted", json_true());
        dd_attempt_sign(result, "in_doubt");
        keep_for_later(claims, result);
    }
    return -1;
}

void claim_keep_alive(struct claims *claims)
{
    if (!claims->run_id || dd_clock() - claims->last_sign_of_life < SIGN_OF_LIFE_SECONDS)
        return;
    struct dd_error missed = {0};
    if (dd_backend_sign_of_life(claims->backend, claims->run_id, &missed))
        dd_say("warning: cannot give a sign of life: %s", missed.message);
    claims->last_sign_of_life = dd_clock();
}

/* With no reader to count on, an attempt that stayed RUNNING would hold its slot for hours. */
void claim_give_up(struct claims *claims, json_t *result)
{
    struct dd_error err = {0};
    dd_json_set(result, "interrupted", json_true());
    if (!claims->run_id || dd_backend_finish(claims->backend, result, NULL, &err) == 0)
        return;
    if (dd_backend_is_down(claims->backend))
        keep_for_later(claims, result);
    dd_report(&err);
}

/* What is left over has the same past as the job's part had, so its jobs differ in little else. */
static int queue_left_over(const json_t *job, const json_t *left_over, json_t *queue,
                           struct dd_error *err)
{
    dd_json_each(left_over, fields) {
        json_auto_t *next = json_deep_copy(job);
        dd_json_remove(next, "replaces");
        if (json_object_update(next, fields))
            dd_out_of_memory();
        if (dd_job_identify(next, err))
            return -1;
        dd_json_append(queue, json_incref(next));
    }
    return 0;
}

/* Only the backend can number the pieces, so the result is stored now, and again by ddrecord. */
int claim_queue_rest(struct claims *claims, const json_t *job, json_t *result, json_t *queue,
                     struct dd_error *err)
{
    struct dd_part asked, compared;
    if (!claims->run_id || dd_status_of(result) == DD_ERROR)
        return 0;
    if (dd_part_read(job, &asked, err) || dd_part_read(result, &compared, err))
        return -1;
    if (dd_part_is_whole(&compared) || (compared.from == asked.from && compared.to == asked.to))
        return 0;
    json_auto_t *left_over = NULL;
    if (dd_backend_finish(claims->backend, result, &left_over, err))
        return -1;
    return queue_left_over(job, left_over, queue, err);
}

int claims_queue_members(struct claims *claims, const json_t *job, json_t *members, json_t *queue,
                         struct dd_error *err)
{
    if (!claims_backend(claims, err))
        return -1;
    json_auto_t *left_over = dd_backend_list_members(claims->backend, job, members, err);
    return left_over ? queue_left_over(job, left_over, queue, err) : -1;
}

void claims_free(struct claims *claims)
{
    dd_backend_close(claims->backend);
}
