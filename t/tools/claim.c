/* Claims the jobs on standard input and leaves them RUNNING; with --alive, gives signs of life. */
#include <stdio.h>

#include "libcommon/backend/claim.h"
#include "libcommon/core/json.h"
#include "libcommon/core/program.h"
#include "libcommon/record/input.h"
#include "libcommon/record/output.h"

static int claim(json_t *job, void *backend, struct dd_error *err)
{
    const enum dd_claim claim = dd_backend_claim(backend, job, err);
    if (claim == DD_CLAIM_FAILED)
        return -1;
    return puts(claim == DD_CLAIM_WON ? "claimed" : err->message) < 0 ? -1 : 0;
}

static int show_life(json_t *job, void *backend, struct dd_error *err)
{
    return dd_backend_sign_of_life(backend, dd_json_text(job, "run_id"), err);
}

int main(int argc, char **argv)
{
    struct dd_error err = {0};
    dd_program_start(argv[0]);
    dd_auto_input input = {0};
    dd_auto_backend backend = dd_backend_open(NULL, &err);
    if (backend)
        dd_input_each(&input, argc > 1 ? show_life : claim, backend);
    else
        dd_report(&err);
    return dd_exit_status();
}
