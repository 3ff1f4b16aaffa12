/* ddconf: YAML in, normalized definitions out. The only reader of configs and vaults. */
#include <string.h>
#include <unistd.h>

#include "ddconf/connection.h"
#include "ddconf/driftwatch.h"
#include "ddconf/example.h"
#include "ddconf/lookup.h"
#include "ddconf/project.h"
#include "ddconf/yaml/file.h"
#include "libcommon/command/options.h"
#include "libcommon/core/json.h"
#include "libcommon/core/program.h"
#include "libcommon/core/text.h"
#include "libcommon/record/output.h"
#include "libcommon/settings/url.h"

struct request {
    const char *config, *secret, *connection, *alert_route, *described_tap;
    struct example example;
    bool validate, alert_handlers;
};

static int parse_options(struct request *request, struct catalog *catalog, int argc, char **argv,
                         struct dd_error *err)
{
    const struct dd_option options[] = {
        {"example", "DIR", "write a commented project to start from",
         .text = &request->example.folder, .section = "Write a config:"},
        {"source", "URL", "with --target URL and --backend: make it run unedited",
         .text = &request->example.source},
        {"backend", "URL", "the PostgreSQL database that keeps its results",
         .text = &request->example.backend},
        {"schema", "NAME", "the schema that it checks (default: the usual one)",
         .text = &request->example.schema},
        {"target-schema", "NAME", "the copy's schema, if it is named otherwise",
         .text = &request->example.target_schema},

        {"validate", NULL, "print only problems, the unchecked tables and a count",
         .flag = &request->validate, .section = "Check a config:"},
        {"config", "DIR|FILE", "the config (default: $DD_CONFIG)", 'C', .text = &request->config,
         .warn_if_replaced = true},
        {"secret", "FILE", "the vault password (default: $DD_VAULT_PASSWORD_FILE)",
         .text = &request->secret},

        {"tap", "ID", "only this tap's checks", .text = &catalog->tap, .warn_if_replaced = true,
         .section = "Choose the checks:"},
        {"target", "ID", "only this target's checks; with --example, a URL",
         .text = &catalog->target, .warn_if_replaced = true},
        {"check", "NAME", "only this check, as [[[target/]tap/]schema/]table",
         .text = &catalog->check, .warn_if_replaced = true},
        {"only", "NAME,...", "only these comparisons of a one-file config", .list = &catalog->only},

        {"connection", "NAME", "print those of tap:ID, target:ID, backend, source or target",
         .text = &request->connection, .section = "Look up settings, as the other programs do:"},
        {"alert-handlers", NULL, "print where alerts go", .flag = &request->alert_handlers},
        {"alert-route", "TAP", "print a tap's alert settings", .text = &request->alert_route},
        {"describe-tap", "TAP", "print its target, and which defaults it sets",
         .text = &request->described_tap},
    };
    const struct dd_command command = {
        .synopsis = "ddconf [-C DIR|FILE] [OPTION]...",
        .summary =
            "Reads a project folder or a one-file config, and prints a definition for each\n"
            "checked table. For example:\n\n  ddconf -C /etc/ddtools | ddrecord -C /etc/ddtools import",
        .options = options,
        .option_count = DD_COUNT(options),
    };
    return dd_options_parse(&command, argc, argv, err);
}

static int parse_request(struct request *request, struct catalog *catalog, int argc, char **argv,
                         struct dd_error *err)
{
    const int first = parse_options(request, catalog, argc, argv, err);
    if (first < 0)
        return -1;
    if (first < argc)
        return dd_refuse(err, "unexpected argument; give the config as -C DIR or -C FILE");
    struct example *example = &request->example;
    if (example->folder) {
        example->target = catalog->target;
        catalog->target = NULL;
    } else if (example->source || example->backend || example->schema || example->target_schema) {
        return dd_refuse(err, "--source, --backend, --schema and --target-schema need --example");
    } else if (catalog->target && strstr(catalog->target, "://")) {
        return dd_refuse(err, "--target takes a URL only with --example, and otherwise an id");
    }
    bool selects =
        request->validate || catalog->tap || catalog->target || catalog->check || catalog->only;
    if (selects + !!example->folder + !!request->connection + request->alert_handlers +
            !!request->alert_route + !!request->described_tap >
        1)
        return dd_refuse(err,
                         "--example and the look-ups go with no selection, nor with each other");
    return dd_output_choose(request->validate ? "text" : NULL, err);
}

static void print_answer(json_t *answer)
{
    if (isatty(STDOUT_FILENO))
        connection_mask(answer);
    dd_emit(answer);
}

static int answer_backend_url(const char *url, struct dd_error *err)
{
    json_auto_t *settings = dd_url_parse(url, err);
    if (!settings)
        return dd_wrap(err, "DD_BACKEND");
    print_answer(settings);
    return 0;
}

static void answer(const struct request *request, struct config *config)
{
    json_auto_t *found = NULL;
    if (request->connection)
        found = lookup_connection(config, request->connection);
    else if (request->alert_route)
        found = lookup_alert_route(config, request->alert_route);
    else if (request->described_tap)
        found = lookup_tap(config, request->described_tap);
    else
        found = lookup_alert_handlers(config);
    problems_report(&config->problems);
    if (!config->problems.errors)
        print_answer(found);
}

static int fill_catalog(struct catalog *catalog, struct config *config, struct dd_error *err)
{
    if (config->is_one_file && (catalog->tap || catalog->target))
        return dd_refuse(err, "a one-file config has no taps or targets; select with --check NAME");
    if (!config->is_one_file && catalog->only)
        return dd_refuse(err, "--only is for a one-file config; select with --check NAME");
    auto_document file = {0};
    if (!config->is_one_file)
        project_read(catalog, config);
    else if (document_load(&file, config, config->path) == 0)
        driftwatch_read(catalog, &file.root);
    problems_report(&config->problems);
    return 0;
}

static int refuse_empty_selection(const struct catalog *catalog, const struct config *config,
                                  struct dd_error *err)
{
    dd_auto_buf selection = {0};
    if (catalog->tap)
        dd_buf_addf(&selection, " --tap %s", catalog->tap);
    if (catalog->target)
        dd_buf_addf(&selection, " --target %s", catalog->target);
    if (catalog->check)
        dd_buf_addf(&selection, " --check %s", catalog->check);
    return dd_refuse(err, "%s: no check matches%s", config->path, dd_buf_text(&selection));
}

static void print_validation(const struct catalog *catalog, const struct config *config)
{
    dd_auto_buf line = {0};
    if (config->problems.errors) {
        dd_buf_add(&line, "the config is not valid, so no table is checked\n");
    } else {
        dd_json_each(catalog->unchecked, name)
            dd_say("not checked: %s", json_string_value(name));
        const size_t tables = catalog->checked - catalog->whole_schemas;
        dd_buf_addf(&line, "%zu table%s checked", tables, tables == 1 ? "" : "s");
        if (catalog->whole_schemas)
            dd_buf_addf(&line, " by name, and all the others of %zu schema%s",
                        catalog->whole_schemas, catalog->whole_schemas == 1 ? "" : "s");
        dd_buf_addf(&line, ", %zu unchecked\n", json_array_size(catalog->unchecked));
    }
    dd_write(line.data, line.length);
}

static int define(const struct request *request, struct catalog *catalog, struct config *config,
                  struct dd_error *err)
{
    catalog->secrets = request->validate ? SECRETS_TRIED : SECRETS_SKIPPED;
    if (fill_catalog(catalog, config, err))
        return -1;
    if (request->validate)
        print_validation(catalog, config);
    if (config->problems.errors)
        return 0;
    /* A whole project may be empty, so that importing it can retire the last check. */
    bool may_be_empty = !request->validate && !catalog->tap && !catalog->target &&
                        !catalog->check && !config->is_one_file;
    if (!catalog->checked && !may_be_empty)
        return refuse_empty_selection(catalog, config, err);
    if (!request->validate) {
        json_auto_t *manifest = catalog_manifest(catalog, config);
        dd_write(catalog->records.data, catalog->records.length);
        dd_emit(manifest);
    }
    return 0;
}

static int run(int argc, char **argv, struct dd_error *err)
{
    struct request request = {0};
    auto_catalog catalog = {0};
    auto_config config = {0};
    if (parse_request(&request, &catalog, argc, argv, err))
        return dd_blame_usage(err);
    if (request.example.folder)
        return example_write(&request.example, err);
    if (dd_text_is(request.connection, "backend") && config_variable("DD_BACKEND"))
        return answer_backend_url(config_variable("DD_BACKEND"), err);
    if (config_open(&config, request.config, request.secret, err))
        return -1;
    if (!request.connection && !request.alert_handlers && !request.alert_route &&
        !request.described_tap)
        return define(&request, &catalog, &config, err) ? dd_blame_usage(err) : 0;
    answer(&request, &config);
    return 0;
}

int main(int argc, char **argv)
{
    struct dd_error err = {0};
    dd_program_start("ddconf");
    if (run(argc, argv, &err))
        dd_report(&err);
    return dd_exit_status();
}
