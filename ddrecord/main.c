/* ddrecord: migrates and prunes the backend, imports definitions and stores results. */
#include "ddrecord/import.h"
#include "ddrecord/migrate.h"
#include "ddrecord/prune.h"
#include "ddrecord/store.h"
#include "libcommon/backend/backend.h"
#include "libcommon/command/options.h"
#include "libcommon/core/program.h"
#include "libcommon/core/signals.h"
#include "libcommon/core/text.h"
#include "libcommon/record/output.h"

/* Time for a ddprobe that got the same signal to cancel its queries and say so. */
enum {
    DRAIN_SECONDS = 20
};

static int run(int argc, char **argv, struct dd_error *err)
{
    const char *config = NULL, *format = NULL, *before = NULL;
    const struct dd_option options[] = {
        {"config", "DIR", "the project (default: $DD_CONFIG)", 'C', .text = &config},
        {"format", "json|text", "how import and prune report what they did", .text = &format},
        {"before", "TIME", "for prune: such as 2026-01-01 or -90d", .text = &before},
    };
    const struct dd_command command = {
        .synopsis = "ddrecord [-C DIR] [RECORD...]\n"
                    "       ddconf | ddrecord [-C DIR] import\n"
                    "       ddrecord [-C DIR] migrate\n"
                    "       ddrecord [-C DIR] prune --before TIME",
        .summary =
            "Stores results, advances coverage and passes every record on. import brings the\n"
            "backend's checks in line with the project; migrate only sets up its schema; prune\n"
            "removes old runs that passed.",
        .options = options,
        .option_count = DD_COUNT(options),
    };
    int first = dd_options_parse(&command, argc, argv, err);
    if (first < 0 || dd_signals_catch(err))
        return -1;

    const bool imports = dd_text_is(argv[first], "import"),
               prunes = dd_text_is(argv[first], "prune");
    const bool migrates = dd_text_is(argv[first], "migrate");
    if ((imports || prunes || format) && dd_output_choose(format, err))
        return -1;
    if (!imports && !prunes && dd_output_is_text())
        return dd_refuse(err, "--format text applies to import and prune alone");
    if (prunes != (before != NULL))
        return dd_refuse(err, prunes ? "prune needs --before TIME" : "--before is for prune");
    if ((prunes || migrates) && argc > first + 1)
        return dd_refuse(err, "%s takes no arguments", argv[first]);
    if (prunes)
        return prune_backend(config, before, err);
    if (migrates) {
        json_auto_t *settings = dd_backend_settings(config, err);
        return settings ? migrate_backend(settings, err) : -1;
    }

    first += imports;
    dd_auto_input input = {
        .arguments = argv + first, .argument_count = argc - first, .drain_seconds = DRAIN_SECONDS};
    if (imports)
        return import_project(&input, config, err);
    if (first < argc && argv[first][0] >= 'a' && argv[first][0] <= 'z') {
        dd_refuse(err, "the first argument is neither import, migrate, prune nor a record");
        return dd_blame_usage(err);
    }
    store_results(&input, config);
    return 0;
}

int main(int argc, char **argv)
{
    struct dd_error err = {0};
    dd_program_start("ddrecord");
    if (run(argc, argv, &err))
        dd_report(&err);
    return dd_exit_status();
}
