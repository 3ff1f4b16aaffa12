#include "ddprobe/claim.h"

#include "libcommon/backend/claim.h"
#include "libcommon/core/json.h"
#include "libcommon/core/program.h"
#include "libcommon/record/output.h"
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

int claim_take(struct claims *claims, const json_t *job, const char *run_id, struct dd_error *err)
{
    if (!claims_backend(claims, err))
        return -1;
    const int won = dd_backend_claim(claims->backend, job, err);
    claims->run_id = won > 0 ? run_id : NULL;
    claims->last_sign_of_life = dd_clock();
    return won;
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
    if (claims->run_id && dd_backend_finish(claims->backend, result, &err))
        dd_report(&err);
}

void claims_free(struct claims *claims)
{
    dd_backend_close(claims->backend);
}
