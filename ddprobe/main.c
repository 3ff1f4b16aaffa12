/* ddprobe: compares a source table with its copy, and finds the rows that differ. */
#include <string.h>

#include "ddprobe/probe.h"
#include "libcommon/command/options.h"
#include "libcommon/core/program.h"
#include "libcommon/core/signals.h"
#include "libcommon/record/output.h"

static int parse_options(struct request *r, int argc, char **argv, struct dd_error *err)
{
    const struct dd_option options[] = {
        {"config", "DIR|FILE", "where connections are named (default $DD_CONFIG)", 'C',
         .text = &r->config},
        {"claim", NULL, "claim each job in the backend before scanning", .flag = &r->claim},
        {"source", "URL", "the source database, or a connection's name",
         .text = &r->url[DD_SOURCE]},
        {"target", "URL", "the target database, or a connection's name",
         .text = &r->url[DD_TARGET]},
        {"table", "[SCHEMA.]T", "the source table", .text = &r->table[DD_SOURCE]},
        {"target-table", "[SCHEMA.]T", "the target table, if named otherwise",
         .text = &r->table[DD_TARGET]},
        {"key", "A,B", "the key (default: the primary key)", .list = &r->key},
        {"timestamp", "COLUMN", "when each row last changed", .text = &r->timestamp},
        {"from", "TIME", "the window's start, such as 2026-07-29 or -6h", .text = &r->from},
        {"to", "TIME", "the window's end, exclusive (default: now)", .text = &r->to},
        {"columns", "A,B", "compare these columns (default: all)", .list = &r->columns},
        {"exclude", "A,B", "leave these columns out", .list = &r->exclude},
        {"map", "SRC=DST", "a column's name in the target", .list = &r->map},
        {"checks", "A,B", "default: schema_compatibility,row_count,row_checksum",
         .list = &r->checks},
        {"where", "SQL", "compare only the rows that meet this condition", .text = &r->where},
        {"tolerate", "A,B", "of empty-as-null, zero-date-as-null, milliseconds",
         .list = &r->tolerate},
        {"float-digits", "N", "compare floats to N significant digits", .number = &r->float_digits},
        {"rows", NULL, "print the rows that differ", .flag = &r->rows},
        {"values", NULL, "print them with both sides' values", .flag = &r->values},
        {"limit", "N", "stop after N such rows (default 1000; 0 for all)", .number = &r->limit},
        {"strict", NULL, "judge by the aggregates alone, and excuse no lag", .flag = &r->strict},
        {"grace", "DURATION", "leave out the rows that changed this recently",
         .seconds = &r->grace},
        {"recheck", "DURATION", "wait this long, then look at suspects again",
         .seconds = &r->recheck},
        {"recheck-rounds", "N", "do so up to N times (default 1)", .number = &r->recheck_rounds},
        {"timeout", "DURATION", "for each statement (default 5min)", .seconds = &r->timeout},
        {"jobs", "N", "scan on N connections per side (default 1)", 'j',
         .number = &r->pace.connections},
        {"duty", "PERCENT", "rest between chunks, to work only this share",
         .number = &r->pace.duty},
        {"explain", NULL, "print the SQL, and scan nothing", .flag = &r->explain},
        {"format", "json|text", "default: text on a terminal", .text = &r->format},
    };
    const struct dd_command command = {
        "ddprobe [OPTION]... [RECORD]...\n"
        "       ddprobe --source URL --target URL --table TABLE [OPTION]...",
        "Compares tables with their copies, as jobs, definitions or flags describe them.",
        options,
        DD_COUNT(options),
    };
    return dd_options_parse(&command, argc, argv, err);
}

static int probe_ad_hoc(struct probe *probe, const struct request *request, int operands,
                        struct dd_error *err)
{
    if (operands)
        return dd_refuse(err, "records and --source, --target and --table exclude each other");
    json_auto_t *definition = request_definition(request, err);
    /* Keeps a password out of the process list from here on. */
    for (enum dd_side side = 0; side < DD_SIDES; side++)
        memset((char *)request->url[side], '*', strlen(request->url[side]));
    return definition ? probe_record(definition, probe, err) : -1;
}

static int run(struct request *request, int argc, char **argv, struct dd_error *err)
{
    if (dd_output_choose(NULL, err))
        return -1;
    const int first = parse_options(request, argc, argv, err);
    if (first < 0 || dd_output_choose(request->format, err) || request_digest(request, err) ||
        dd_signals_catch(err))
        return -1;

    struct probe probe DD_CLEANUP(probe_free) = {0};
    probe_init(&probe, request);
    if (request_is_ad_hoc(request))
        return probe_ad_hoc(&probe, request, argc - first, err);
    dd_auto_input input = {argv + first, .argument_count = argc - first};
    dd_input_each(&input, probe_record, &probe);
    return 0;
}

int main(int argc, char **argv)
{
    dd_program_start("ddprobe");
    struct dd_error err = {0};
    struct request request DD_CLEANUP(request_free) = {
        .pace = {.connections = 1, .duty = 100},
        .timeout = UNSET,
        .limit = UNSET,
        .recheck = UNSET,
        .recheck_rounds = UNSET,
        .grace = UNSET,
        .float_digits = UNSET,
    };
    if (run(&request, argc, argv, &err))
        dd_report(&err);
    return dd_exit_status();
}
