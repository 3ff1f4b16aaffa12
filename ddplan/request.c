#include "ddplan/request.h"

#include <string.h>

#include "libcommon/command/options.h"
#include "libcommon/core/text.h"
#include "libcommon/record/output.h"

/* The options that only go into choosing the request's mode, clock and format. */
struct choices {
    bool modes[MODE_COUNT];
    bool all, accept;
    const char *inspect, *now, *since, *format;
};

/* The option that chooses each mode, where one does so alone. */
static const char *const mode_options[MODE_COUNT] = {
    [MODE_FORCE] = "--force",       [MODE_AUDIT] = "--audit",       [MODE_REMEDIATE] = "--run-id",
    [MODE_BLOCKING] = "--blocking", [MODE_INSPECT] = "--inspect",   [MODE_LIST] = "--list",
    [MODE_HISTORY] = "--history",   [MODE_COVERAGE] = "--coverage",
};

static int read_options(struct request *request, struct choices *choices, int argc, char **argv,
                        struct dd_error *err)
{
    bool *modes = choices->modes;
    const struct dd_option options[] = {
        {"config", "DIR", "the project (default: $DD_CONFIG)", 'C', .text = &request->config,
         .section = "Select checks"},
        {"all", NULL, "select every check", .flag = &choices->all},
        {"target", "ID", "select one target's checks", .text = &request->target},
        {"tap", "ID", "select one tap's checks", .text = &request->tap},
        {"check", "NAME", "select by [[[target/]tap/]schema/]table", .text = &request->check},

        {"coverage", NULL, "print the watermarks; exit 1 unless all are good",
         .flag = &modes[MODE_COVERAGE], .section = "See where things stand"},
        {"max-age", "DURATION", "the oldest good watermark (default: by its schedule)",
         .seconds = &request->max_age},
        {"max-audit-age", "DURATION", "likewise, the oldest good audit",
         .seconds = &request->max_audit_age},
        {"history", NULL, "print the finished attempts", .flag = &modes[MODE_HISTORY]},
        {"since", "TIME", "only those of slots from then on, such as -7d", .text = &choices->since},
        {"list", NULL, "print the definitions", .flag = &modes[MODE_LIST]},
        {"include-versioned", NULL, "retired revisions too", .flag = &request->versioned},
        {"format", "FORMAT", "json, text, or prometheus for --coverage", .text = &choices->format},

        {"inspect", "ID", "this run's job, not to be recorded", .text = &choices->inspect,
         .section = "Deal with a failure"},
        {"run-id", "ID", "remediate this failed run", .text = &request->run_prefix},
        {"blocking", NULL, "list what blocks; with a reference, remediate it",
         .flag = &modes[MODE_BLOCKING]},
        {"remediation-ref", "REF", "the ticket behind a remediation", .text = &request->reference},
        {"accept", NULL, "waive the FAIL, in place of remediating it", .flag = &choices->accept},

        {"audit", NULL, "an audit of the whole table, now", .flag = &modes[MODE_AUDIT],
         .section = "Plan something other than what is due"},
        {"force", NULL, "another attempt at the current slot", .flag = &modes[MODE_FORCE]},
        {"backfill", NULL, "let --force go back before the first slot", .flag = &request->backfill},
        {"now", "TIME", "the clock for slots and ages", .text = &choices->now},
        {"stale-after", "DURATION", "give up on a claim that is silent for so long",
         .seconds = &request->stale_after},
    };
    const struct dd_command command = {
        .synopsis = "ddplan --all | --target ID | --tap ID | --check NAME [--force | --audit]\n"
                    "       ddplan --coverage | --blocking | --history | --list\n"
                    "       ddplan --inspect ID\n"
                    "       ddplan --run-id ID | --blocking  --remediation-ref REF [--accept]",
        .summary = "Prints the jobs that are due, or what the backend holds. It never writes.\n"
                   "Example: ddplan --coverage --max-age 1d",
        .options = options,
        .option_count = DD_COUNT(options),
    };
    int first = dd_options_parse(&command, argc, argv, err);
    if (first < 0)
        return -1;
    return first < argc ? dd_refuse(err, "no arguments are taken; select with --check NAME") : 0;
}

static int choose_mode(struct request *request, struct choices *choices, struct dd_error *err)
{
    choices->modes[MODE_REMEDIATE] = request->run_prefix != NULL;
    choices->modes[MODE_INSPECT] = choices->inspect != NULL;
    for (enum mode mode = 0; mode < MODE_COUNT; mode++) {
        if (choices->modes[mode] && request->mode != MODE_DUE)
            return dd_refuse(err, "%s and %s do not go together", mode_options[request->mode],
                             mode_options[mode]);
        if (choices->modes[mode])
            request->mode = mode;
    }
    if (choices->inspect)
        request->run_prefix = choices->inspect;
    if (request->mode == MODE_BLOCKING && !request->reference && !choices->accept)
        request->mode = MODE_UNRESOLVED;
    return 0;
}

static bool is_blank(const char *text)
{
    return !text || !text[strspn(text, " ")];
}

static int check_combination(const struct request *request, const struct choices *choices,
                             struct dd_error *err)
{
    const enum mode mode = request->mode;
    const bool selects = choices->all || request->target || request->tap || request->check;
    const bool resolves = mode == MODE_REMEDIATE || mode == MODE_BLOCKING;
    const bool takes_retired = mode == MODE_LIST || mode == MODE_HISTORY || mode == MODE_BLOCKING ||
                               mode == MODE_UNRESOLVED;
    if (choices->accept && !resolves)
        return dd_refuse(err, "--accept needs --run-id or --blocking");
    if ((mode == MODE_DUE || mode == MODE_FORCE) && !selects)
        return dd_refuse(err, "nothing is selected: give --all, --target, --tap or --check");
    if (resolves && is_blank(request->reference))
        return dd_refuse(err, "%s needs --remediation-ref, such as a ticket",
                         choices->accept ? "--accept" : mode_options[mode]);
    if (!resolves && request->reference)
        return dd_refuse(err, "--remediation-ref needs --run-id or --blocking");
    if (request->backfill && mode != MODE_FORCE)
        return dd_refuse(err, "--backfill needs --force");
    if (request->max_age >= 0 && mode != MODE_COVERAGE)
        return dd_refuse(err, "--max-age needs --coverage");
    if (request->max_audit_age >= 0 && mode != MODE_COVERAGE)
        return dd_refuse(err, "--max-audit-age needs --coverage");
    if (choices->since && mode != MODE_HISTORY)
        return dd_refuse(err, "--since needs --history");
    if (request->versioned && !takes_retired)
        return dd_refuse(err, "--include-versioned needs --list, --history or --blocking");
    return 0;
}

/* Jobs are for programs, so only the listings turn to text on a terminal. */
static int choose_format(struct request *request, const char *format, struct dd_error *err)
{
    const enum mode mode = request->mode;
    const bool lists = mode == MODE_LIST || mode == MODE_HISTORY || mode == MODE_COVERAGE ||
                       mode == MODE_UNRESOLVED;
    request->prometheus = dd_text_is(format, "prometheus");
    if (request->prometheus && mode != MODE_COVERAGE)
        return dd_refuse(err, "--format prometheus needs --coverage");
    if (!format && !lists)
        return 0;
    return dd_output_choose(request->prometheus ? "text" : format, err);
}

int request_parse(struct request *request, int argc, char **argv, struct dd_error *err)
{
    struct choices choices = {0};
    *request = (struct request){.now = DD_NO_INSTANT,
                                .since = DD_NO_INSTANT,
                                .stale_after = -1,
                                .max_age = -1,
                                .max_audit_age = -1};
    if (read_options(request, &choices, argc, argv, err) || choose_mode(request, &choices, err) ||
        choose_format(request, choices.format, err) || check_combination(request, &choices, err))
        return -1;
    if (choices.now && dd_instant_parse_relative(choices.now, dd_now(), &request->now, err))
        return dd_wrap(err, "--now");
    const dd_instant now = choices.now ? request->now : dd_now();
    if (choices.since && dd_instant_parse_relative(choices.since, now, &request->since, err))
        return dd_wrap(err, "--since");
    if (choices.accept)
        request->mode = MODE_ACCEPT;
    if (request->mode == MODE_HISTORY || request->run_prefix)
        request->versioned = true;
    return 0;
}
