/* ddplan: prints the jobs that are due, or what the backend holds. It never writes. */
#include "ddplan/coverage.h"
#include "ddplan/listing.h"
#include "ddplan/plan.h"
#include "libcommon/core/program.h"
#include "libcommon/core/signals.h"
#include "libcommon/record/output.h"

static int answer(const struct ledger *ledger, struct dd_error *err)
{
    switch (ledger->request->mode) {
    case MODE_INSPECT:
        print_inspection(ledger);
        return 0;
    case MODE_ACCEPT:
        return print_acceptances(ledger, err);
    case MODE_UNRESOLVED:
        return print_unresolved(ledger, err);
    case MODE_LIST:
        return print_definitions(ledger, err);
    case MODE_HISTORY:
        return print_history(ledger, err);
    case MODE_COVERAGE:
        return print_coverage(ledger, err);
    default:
        return print_plan(ledger, err);
    }
}

static int run(int argc, char **argv, struct dd_error *err)
{
    struct request request;
    if (request_parse(&request, argc, argv, err))
        return dd_blame_usage(err);
    if (dd_signals_catch(err))
        return -1;
    json_auto_t *settings = dd_backend_settings(request.config, err);
    dd_auto_backend backend = settings ? dd_backend_new(settings, err) : NULL;
    if (!backend)
        return -1;
    struct ledger ledger = {.backend = backend, .request = &request};
    json_auto_t *named_run = request.run_prefix ? ledger_find_run(&ledger, err) : NULL;
    ledger.run = named_run;
    if ((named_run || !request.run_prefix) && answer(&ledger, err) == 0)
        return 0;
    /* A refusal is then of the run or the checks that were asked for. */
    const bool selects = request.run_prefix || request.target || request.tap || request.check;
    return selects && err->exit == DD_EXIT_USAGE && !*err->outage ? dd_blame_usage(err) : -1;
}

int main(int argc, char **argv)
{
    struct dd_error err = {0};
    dd_program_start("ddplan");
    if (run(argc, argv, &err))
        dd_report(&err);
    return dd_exit_status();
}
