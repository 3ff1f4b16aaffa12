#include "ddplan/request.h"

#include <string.h>

#include "libcommon/backend/attempt.h"
#include "libcommon/command/options.h"
#include "libcommon/core/text.h"
#include "libcommon/record/output.h"

/* What is read from the command line but does not outlive its checking. */
struct words {
    bool modes[MODE_COUNT];
    bool all;
    const char *inspect, *now, *format;
};

static const char *const mode_options[MODE_COUNT] = {
    "planning",  "--force", "--run-id",  "--blocking",
    "--inspect", "--list",  "--history", "--coverage",
};

static int read_options(struct request *request, struct words *words, int argc, char **argv,
                        struct dd_error *err)
{
    const struct dd_option options[] = {
        {"config", "DIR", "the project (default: $DD_CONFIG)", 'C', .text = &request->config},
        {"all", NULL, "select every check", .flag = &words->all},
        {"target", "ID", "select one target's checks", .text = &request->target},
        {"tap", "ID", "select one tap's checks", .text = &request->tap},
        {"check", "NAME", "select by [[[target/]tap/]schema/]table", .text = &request->check},
        {"now", "TIME", "the clock for slots and ages", .text = &words->now},
        {"stale-after", "DURATION", "give up on a claim that is silent for so long",
         .seconds = &request->stale_after},
        {"force", NULL, "another attempt at the current slot", .flag = &words->modes[MODE_FORCE]},
        {"run-id", "UUID", "remediate this failed run", .text = &request->run_id},
        {"blocking", NULL, "remediate every unresolved slot", .flag = &words->modes[MODE_BLOCKING]},
        {"remediation-ref", "REF", "the ticket behind a remediation", .text = &request->reference},
        {"inspect", "UUID", "this run's job, not to be recorded", .text = &words->inspect},
        {"list", NULL, "print the definitions", .flag = &words->modes[MODE_LIST]},
        {"include-versioned", NULL, "retired revisions too", .flag = &request->versioned},
        {"history", NULL, "print the finished attempts", .flag = &words->modes[MODE_HISTORY]},
        {"coverage", NULL, "print the watermarks; exit 1 unless all are good",
         .flag = &words->modes[MODE_COVERAGE]},
        {"max-age", "DURATION", "a watermark older than this is not good",
         .seconds = &request->max_age},
        {"format", "FORMAT", "json, text, or prometheus for --coverage", .text = &words->format},
    };
    const struct dd_command command = {
        "ddplan --all | --target ID | --tap ID | --check NAME [--force]\n"
        "       ddplan --run-id UUID | --blocking  --remediation-ref REF\n"
        "       ddplan --inspect UUID\n"
        "       ddplan --list | --history | --coverage",
        "Prints the jobs that are due, or what the backend holds. It never writes.", options,
        DD_COUNT(options)};
    int first = dd_options_parse(&command, argc, argv, err);
    if (first < 0)
        return -1;
    return first < argc ? dd_refuse(err, "no arguments are taken; select with --check NAME") : 0;
}

static int choose_mode(struct request *request, struct words *words, struct dd_error *err)
{
    words->modes[MODE_REMEDIATE] = request->run_id != NULL;
    words->modes[MODE_INSPECT] = words->inspect != NULL;
    for (enum mode mode = MODE_FORCE; mode < MODE_COUNT; mode++) {
        if (words->modes[mode] && request->mode != MODE_DUE)
            return dd_refuse(err, "%s and %s do not go together", mode_options[request->mode],
                             mode_options[mode]);
        if (words->modes[mode])
            request->mode = mode;
    }
    if (words->inspect)
        request->run_id = words->inspect;
    if (request->run_id && !dd_is_uuid(request->run_id))
        return dd_refuse(err, "%s: '%s' is not a UUID", mode_options[request->mode],
                         request->run_id);
    return 0;
}

static int check_combination(const struct request *request, const struct words *words,
                             struct dd_error *err)
{
    enum mode mode = request->mode;
    bool remediates = mode == MODE_REMEDIATE || mode == MODE_BLOCKING;
    if (mode <= MODE_FORCE && !words->all && !request->target && !request->tap && !request->check)
        return dd_refuse(err, "nothing is selected: give --all, --target, --tap or --check");
    if (remediates && !(request->reference && request->reference[strspn(request->reference, " ")]))
        return dd_refuse(err, "%s needs --remediation-ref, such as a ticket", mode_options[mode]);
    if (!remediates && request->reference)
        return dd_refuse(err, "--remediation-ref needs --run-id or --blocking");
    if (request->max_age >= 0 && mode != MODE_COVERAGE)
        return dd_refuse(err, "--max-age needs --coverage");
    if (request->versioned && mode != MODE_LIST && mode != MODE_HISTORY && mode != MODE_BLOCKING)
        return dd_refuse(err, "--include-versioned needs --list, --history or --blocking");
    return 0;
}

/* Jobs are for programs, so only the listings turn to text on a terminal. */
static int choose_format(struct request *request, const char *format, struct dd_error *err)
{
    request->prometheus = dd_text_is(format, "prometheus");
    if (request->prometheus && request->mode != MODE_COVERAGE)
        return dd_refuse(err, "--format prometheus needs --coverage");
    if (!format && request->mode < MODE_LIST)
        return 0;
    return dd_output_choose(request->prometheus ? "text" : format, err);
}

int request_parse(struct request *request, int argc, char **argv, struct dd_error *err)
{
    struct words words = {0};
    *request = (struct request){.now = DD_NO_INSTANT, .stale_after = -1, .max_age = -1};
    if (read_options(request, &words, argc, argv, err) || choose_mode(request, &words, err) ||
        choose_format(request, words.format, err) || check_combination(request, &words, err))
        return -1;
    if (words.now && dd_instant_parse_relative(words.now, dd_now(), &request->now, err))
        return dd_wrap(err, "--now");
    request->versioned |= request->mode == MODE_HISTORY;
    return 0;
}
