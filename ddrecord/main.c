/* ddrecord: migrates the backend, imports definitions and stores results. */
#include "ddrecord/import.h"
#include "ddrecord/migrate.h"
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

static int migrate(const char *config, int operand_count, struct dd_error *err)
{
    if (operand_count)
        return dd_refuse(err, "migrate takes no arguments");
    json_auto_t *settings = dd_backend_settings(config, err);
    return settings ? migrate_backend(settings, err) : -1;
}

static int run(int argc, char **argv, struct dd_error *err)
{
    const char *config = NULL, *format = NULL;
    const struct dd_option options[] = {
        {"config", "DIR", "the project (default: $DD_CONFIG)", 'C', .text = &config},
        {"format", "json|text", "how import reports what it did", .text = &format},
    };
    const struct dd_command command = {
        .synopsis = "ddrecord [-C DIR] [RECORD...]\n"
                    "       ddconf | ddrecord [-C DIR] import\n"
                    "       ddrecord [-C DIR] migrate",
        .summary =
            "Stores results, advances coverage and passes every record on. import brings the\n"
            "backend's checks in line with the project; migrate only sets up its schema.",
        .options = options,
        .option_count = DD_COUNT(options),
    };
    int first = dd_options_parse(&command, argc, argv, err);
    if (first < 0 || dd_signals_catch(err))
        return -1;

    bool imports = dd_text_is(argv[first], "import");
    if ((imports || format) && dd_output_choose(format, err))
        return -1;
    if (!imports && dd_output_is_text())
        return dd_refuse(err, "--format text applies to import alone");
    if (dd_text_is(argv[first], "migrate"))
        return migrate(config, argc - first - 1, err);

    first += imports;
    dd_auto_input input = {
        .arguments = argv + first, .argument_count = argc - first, .drain_seconds = DRAIN_SECONDS};
    if (imports)
        return import_project(&input, config, err);
    if (first < argc && argv[first][0] >= 'a' && argv[first][0] <= 'z')
        return dd_refuse(err, "the first argument is neither import, migrate nor a record");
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
