/* The input as a project's tap and config.yml, and as a one-file config. */
#include <unistd.h>

#include "ddconf/driftwatch.h"
#include "ddconf/lookup.h"
#include "ddconf/project.h"
#include "ddconf/yaml/file.h"
#include "libcommon/record/job.h"
#include "libcommon/record/record.h"
#include "libcommon/time/cron.h"
#include "t/fuzz/fuzz.h"

static const char *const names[] = {"target_dwh.yml", "tap_shop.yml", "config.yml"};
static char folder[] = P_tmpdir "/ddtools-fuzz.XXXXXX";

static void remove_folder(void)
{
    for (size_t i = 0; i < DD_COUNT(names); i++) {
        dd_auto_free char *path = dd_format("%s/%s", folder, names[i]);
        REQUIRE(unlink(path) == 0);
    }
    REQUIRE(rmdir(folder) == 0);
}

static void write_file(const char *name, const void *bytes, size_t size)
{
    dd_auto_free char *path = dd_format("%s/%s", folder, name);
    (void)unlink(path); /* some file systems flush a file that is truncated and written again */
    FILE *file = fopen(path, "w");
    REQUIRE(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
}

static void write_project(const uint8_t *data, size_t size)
{
    static const char target[] = "{id: dwh, type: target-snowflake, db_conn: {account: a}}";
    static bool is_made;
    if (!is_made) {
        REQUIRE(mkdtemp(folder) && atexit(remove_folder) == 0);
        write_file(names[0], target, strlen(target));
        is_made = true;
    }
    write_file(names[1], data, size);
    write_file(names[2], data, size);
}

/* Whatever ddconf lets through, the other programs must be able to use. */
static void require_usable(const struct catalog *catalog)
{
    size_t count = 0;
    for (const char *line = dd_buf_text(&catalog->records); *line; count++) {
        struct dd_error err = {0};
        struct dd_job job;
        json_auto_t *record = dd_record_parse(line, strcspn(line, "\n"), &err);
        REQUIRE(record && dd_job_decode(record, &job, &err) == 0);
        const struct dd_definition *definition = &job.definition;
        if (definition->frequency)
            REQUIRE(dd_cron_parse(definition->frequency, &(struct dd_cron){0}, &err) == 0 &&
                    definition->window_start_seconds > definition->window_end_seconds &&
                    definition->timestamp_column);
        if (definition->tap_id && !definition->frequency)
            REQUIRE(definition->audit_frequency &&
                    dd_cron_parse(definition->audit_frequency, &(struct dd_cron){0}, &err) == 0);
        line = strchr(line, '\n') + 1;
    }
    REQUIRE(count == catalog->checked);
}

static void read_config(const char *path)
{
    auto_config config = {0};
    auto_catalog catalog = {.secrets = SECRETS_TRIED};
    auto_document file = {0};
    REQUIRE(config_open(&config, path, NULL, &(struct dd_error){0}) == 0);
    if (!config.is_one_file)
        project_read(&catalog, &config);
    else if (document_load(&file, &config, path) == 0)
        driftwatch_read(&catalog, &file.root);
    if (!config.problems.errors)
        require_usable(&catalog);
    problems_free(&config.problems);
    json_auto_t *settings = lookup_connection(&config, config.is_one_file ? "source" : "tap:shop");
    REQUIRE(settings || config.problems.errors);
    json_decref(lookup_alert_handlers(&config));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    write_project(data, size);
    dd_auto_free char *one_file = dd_format("%s/%s", folder, names[1]);
    read_config(folder);
    read_config(one_file);
    return 0;
}
