/* ddprobe: compares a source table with its copy, and finds the rows that differ. */
#include <stdlib.h>

#include "ddprobe/output/text.h"
#include "ddprobe/run.h"
#include "libcommon/command/options.h"
#include "libcommon/core/program.h"
#include "libcommon/core/signals.h"
#include "libcommon/record/output.h"
#include "libcommon/time/duration.h"

static int parse_options(struct request *r, int argc, char **argv, struct dd_error *err)
{
    const struct dd_option options[] = {
        {"source", "URL", "the source database, or a connection's name", .text = &r->url[DD_SOURCE],
         .warn_if_replaced = true, .section = "Name the tables:"},
        {"target", "URL", "the target database, or a connection's name", .text = &r->url[DD_TARGET],
         .warn_if_replaced = true},
        {"table", "[SCHEMA.]T", "a source table; repeat it for several",
         .each = &r->tables[DD_SOURCE]},
        {"target-table", "[SCHEMA.]T", "the target table, if named otherwise",
         .each = &r->tables[DD_TARGET]},
        {"key", "A,B", "the key (default: the primary key)", .list = &r->key},

        {"schema", "S", "only this schema (default: all); repeat it for several",
         .each = &r->choice.schemas[DD_SOURCE],
         .section = "Without --table, compare a whole database:"},
        {"target-schema", "T", "the target's schema, if named otherwise",
         .each = &r->choice.schemas[DD_TARGET]},
        {"only", "GLOB", "only the tables that match, such as 'order*'", .list = &r->choice.only},
        {"skip", "GLOB", "leave out the tables that match", .list = &r->choice.skip},
        {"suggest", NULL, "print a config for the tables, and scan nothing", .flag = &r->suggest},

        {"rows", NULL, "print the rows that differ", .flag = &r->rows,
         .section = "See what differs:"},
        {"values", NULL, "print them with both sides' values", .flag = &r->values},
        {"repair-sql", NULL, "print the SQL that would repair them", .flag = &r->repair_sql},
        {"limit", "N", "stop after N such rows (default 1000; 0 for all)", .number = &r->limit},
        {"format", "json|text", "default: text on a terminal", .text = &r->format},

        {"settle", "DURATION", "give the copy this long, and leave no row pending",
         .seconds = &r->settle, .section = "Allow for lag:"},
        {"timestamp", "COLUMN", "when each row last changed", .text = &r->timestamp,
         .warn_if_replaced = true},
        {"grace", "DURATION", "leave out the rows that changed this recently", .seconds = &r->grace,
         .warn_if_replaced = true},
        {"recheck", "DURATION", "watch differing rows for up to this long", .seconds = &r->recheck},
        {"recheck-rounds", "N", "or for N times as long", .number = &r->recheck_rounds},
        {"strict", NULL, "excuse no lag", .flag = &r->strict},

        {"from", "TIME", "the window's start, such as 2026-07-29 or -6h", .text = &r->from,
         .warn_if_replaced = true, .section = "Compare a part:"},
        {"to", "TIME", "the window's end, exclusive (default: none)", .text = &r->to,
         .warn_if_replaced = true},
        {"where", "SQL", "only the rows that meet this condition", .text = &r->where,
         .warn_if_replaced = true},
        {"source-where", "SQL", "a condition for the source alone",
         .text = &r->side_where[DD_SOURCE], .warn_if_replaced = true},
        {"target-where", "SQL", "a condition for the target alone",
         .text = &r->side_where[DD_TARGET], .warn_if_replaced = true},
        {"columns", "A,B", "only these columns (default: all)", .list = &r->columns},
        {"exclude", "A,B", "leave these columns out", .list = &r->exclude},
        {"checks", "A,B", "default: schema_compatibility,row_count,row_checksum",
         .list = &r->checks},

        {"map", "SRC=DST", "a column's name in the target", .list = &r->map,
         .section = "Allow for what the loader changes:"},
        {"tolerate", "A,B", "losses to forgive, such as float-rounding or extra-rows",
         .list = &r->tolerate},
        {"float-digits", "N", "compare floats to N significant digits", .number = &r->float_digits,
         .warn_if_replaced = true},
        {"within", "COL=AMOUNT", "let numbers or times differ by at most this", .list = &r->within},
        {"source-expr", "COL=SQL", "compare this in place of the source's column",
         .each = &r->expressions[DD_SOURCE]},
        {"target-expr", "COL=SQL", "compare this in place of the target's column",
         .each = &r->expressions[DD_TARGET]},
        {"source-zone", "ZONE", "the zone of the source's zoneless times",
         .text = &r->zone[DD_SOURCE], .warn_if_replaced = true},
        {"target-zone", "ZONE", "the zone of the target's zoneless times",
         .text = &r->zone[DD_TARGET], .warn_if_replaced = true},
        {"timestamp-unit", "s|ms|us", "the timestamp is an integer since 1970",
         .text = &r->timestamp_unit, .warn_if_replaced = true},

        {"hash", "WHERE", "hash rows on the server, client, or auto (default)", .text = &r->hash,
         .section = "Control the load:"},
        {"connections", "N", "scan on N connections per side (default 1)",
         .number = &r->connections},
        {"jobs", "N", "tables at a time; with --table, --connections", 'j', .number = &r->jobs},
        {"duty", "PERCENT", "rest between statements, to work only this share", .number = &r->duty},
        {"timeout", "DURATION", "for each statement (default 5min)", .seconds = &r->timeout},
        {"retry", "DURATION", "keep trying this long after a blip (default 1min)",
         .seconds = &r->retry},
        {"part-rows", "N", "rows in each part of a large table (default: a minute's)",
         .number = &r->part_rows},
        {"resume", "FILE", "skip the tables and parts that passed in this output",
         .text = &r->resume},
        {"explain", NULL, "print the SQL, and scan nothing", .flag = &r->explain},

        {"config", "DIR|FILE", "where connections are named (default $DD_CONFIG)", 'C',
         .text = &r->config, .section = "Run in a pipeline:"},
        {"claim", NULL, "claim each job in the backend before scanning", .flag = &r->claim},
    };
    const struct dd_command command = {
        .synopsis = "ddprobe --source URL --target URL --table TABLE [OPTION]...\n"
                    "       ddprobe --source URL --target URL [--schema SCHEMA] [OPTION]...\n"
                    "       ddprobe [OPTION]... [RECORD]...",
        .summary =
            "Compares tables with their copies, and finds the rows that differ. For example:\n\n"
            "  ddprobe --source postgres://reader@db/shop --target duckdb:dwh.duckdb --table orders --rows",
        .options = options,
        .option_count = DD_COUNT(options),
    };
    return dd_options_parse(&command, argc, argv, err);
}

static int run(struct request *request, int argc, char **argv, struct dd_error *err)
{
    if (dd_output_choose(NULL, err))
        return -1;
    const char *retry = getenv("DD_RETRY");
    if (retry && *retry && dd_duration_parse(retry, &request->retry, err))
        return dd_wrap(err, "DD_RETRY");
    const int first = parse_options(request, argc, argv, err);
    /* SQL and YAML have no room for records, so errors then go to standard error alone. */
    const bool prints_code = request->repair_sql || request->suggest;
    if (dd_output_choose(prints_code ? "text" : request->format, err) || first < 0 ||
        request_digest(request, err))
        return dd_blame_usage(err);
    if (dd_signals_catch(err))
        return -1;
    if (request->repair_sql)
        text_become_comments();
    if (request_is_ad_hoc(request)) {
        if (first < argc)
            return dd_refuse(err, "records and --source, --target and --table exclude each other");
        request_hide_urls(request);
    }
    dd_auto_input records = {argv + first, .argument_count = argc - first};
    return run_request(request, &records, err);
}

int main(int argc, char **argv)
{
    dd_program_start("ddprobe");
    struct dd_error err = {0};
    struct request request DD_CLEANUP(request_free) = {
        .duty = 100,
        .retry = 60,
        .jobs = UNSET,
        .connections = UNSET,
        .settle = UNSET,
        .timeout = UNSET,
        .limit = UNSET,
        .part_rows = UNSET,
        .recheck = UNSET,
        .recheck_rounds = UNSET,
        .grace = UNSET,
        .float_digits = UNSET,
    };
    if (run(&request, argc, argv, &err))
        dd_report(&err);
    return dd_exit_status();
}
