#include "ddconf/example.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ddconf/connection.h"
#include "libcommon/core/json.h"
#include "libcommon/core/program.h"
#include "libcommon/core/text.h"
#include "libcommon/settings/attributes.h"
#include "libcommon/settings/url.h"
#include "libcommon/settings/yaml.h"

static const char settings_head[] =
    "# After a change, run: ddconf -C FOLDER | ddrecord -C FOLDER import\n"
    "# Every key is described in ddtools-config(5). Other users can read these files, so keep\n"
    "# passwords in variables, in ~/.pgpass or in Ansible Vault.\n"
    "\n"
    "# A PostgreSQL database of its own, which keeps the runs and the watermarks.\n"
    "backend_db:\n";

static const char settings_tail[] =
    "\n"
    "# Alerts are always printed. They also go to each handler given here.\n"
    "alert_handlers:\n"
    "  group: check # one alert for a check's incident, however many of its runs fail\n"
    "  # slack: {token: \"{{ env_var['SLACK_TOKEN'] }}\", channel: \"#data\"}\n"
    "  # victorops: {base_url: \"{{ env_var['VICTOROPS_URL'] }}\", routing_key: data}\n"
    "  # webhook: {url: \"{{ env_var['ALERT_URL'] }}\"}\n";

static const char tap_defaults[] =
    "\n"
    "data_diff_defaults:\n"
    "  # If the copy is loaded in batches, say how far behind it may be.\n"
    "  # grace: 1h\n"
    "\n"
    "schemas:\n";

static const char tap_tables[] =
    "    tables:\n"
    "      # Every table that is not listed by name, new ones too, is compared whole each day.\n"
    "      - table_name: \"*\"\n"
    "      # To hear sooner, list a table, and compare its latest rows every hour as well.\n"
    "      # - table_name: orders\n"
    "      #   data_diff:\n"
    "      #     timestamp_column: updated_at\n"
    "      #     frequency: \"0 * * * *\"\n"
    "      #     window_start: -3h\n"
    "      #     window_end: -1h # further back than replication lags\n"
    "      # - table_name: sessions # has no data_diff, so it is not checked\n";

/* One of the three connections, and the file that it goes into. */
struct part {
    const char *option; /* "source", "target" or "backend" */
    enum role role;
    json_t *settings;
    enum engine engine;
    char *id, *path;
    struct dd_buf text;
};

static void part_free(struct part *part)
{
    json_decref(part->settings);
    free(part->id);
    free(part->path);
    dd_buf_free(&part->text);
}

#define auto_part struct part DD_CLEANUP(part_free)

static void rename_setting(json_t *settings, const char *key, const char *new_key)
{
    if (json_object_get(settings, key))
        dd_json_set(settings, new_key, json_incref(json_object_get(settings, key)));
    dd_json_remove(settings, key);
}

/* Some engines read a URL's parts as other settings, which a config must name. */
static void name_settings(json_t *settings, enum engine engine)
{
    const char *database = dd_json_text(settings, "dbname");
    if (engine == ENGINE_DUCKDB && database) {
        dd_json_set(settings, "path", json_sprintf("/%s", database));
        dd_json_remove(settings, "dbname");
    } else if (engine == ENGINE_ODBC) {
        rename_setting(settings, "host", "dsn");
        rename_setting(settings, "path", "dsn");
    } else if (engine == ENGINE_SNOWFLAKE && database && strchr(database, '/')) {
        dd_json_set_text(settings, "schema", strchr(database, '/') + 1);
        dd_json_set(settings, "dbname", dd_json_bytes(database, strcspn(database, "/")));
    }
}

static int read_url(struct part *part, const char *url, struct dd_error *err)
{
    if (!(part->settings = dd_url_parse(url, err)))
        return dd_wrap(err, "--%s", part->option);
    part->engine = engine_of_driver(dd_json_text(part->settings, "scheme"));
    if (part->role == ROLE_BACKEND && part->engine != ENGINE_POSTGRES)
        return dd_refuse(err, "--backend: must be a PostgreSQL database");
    if (part->engine == ENGINE_OTHER || part->engine == ENGINE_PARQUET)
        return dd_refuse(err, "--%s: a starter is for PostgreSQL, MySQL, Snowflake, DuckDB or ODBC",
                         part->option);
    dd_json_remove(part->settings, "scheme");
    name_settings(part->settings, part->engine);

    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";
    const char *database = dd_json_text_or(part->settings, "dbname", "");
    const bool is_plain = *database && !database[strspn(database, plain)];
    part->id = dd_strdup(is_plain ? database : part->option);
    return 0;
}

static bool holds_secret(const char *key, const char *value)
{
    if (dd_text_is(key, "dsn") && strchr(value, '=')) {
        dd_auto_free char *shown = dd_attributes_label(value);
        return !shown || strcasecmp(shown, value) != 0;
    }
    return dd_setting_is_secret(key) || strstr(value, "PRIVATE KEY");
}

/* A config's paths start at its folder, and a URL's at the working directory. */
static bool is_relative_path(const char *key, const char *value)
{
    static const char *const keys[] = {"path",    "private_key", "socket",  "ssl_ca", "ssl_cert",
                                       "ssl_key", "sslrootcert", "sslcert", "sslkey"};
    for (size_t i = 0; i < DD_COUNT(keys); i++)
        if (dd_text_is(key, keys[i]))
            return *value != '/' && !strstr(value, "-----BEGIN ") && !dd_text_is(value, "system");
    return false;
}

static char *variable_for(const struct part *part, const char *key)
{
    dd_auto_free char *name = dd_format("dd_%s_%s", part->option, key);
    return dd_text_change_case(name, true);
}

/* `unset` gathers the variables that have yet to be set. */
static int add_connection(struct part *part, struct dd_buf *unset, struct dd_error *err)
{
    dd_auto_free char *here = realpath(".", NULL);
    dd_auto_free char *password_variable = variable_for(part, "password");
    const bool takes_password = connection_takes("password", part->engine, part->role);
    if (takes_password && config_variable(password_variable))
        dd_json_set_text(part->settings, "password", "");
    const char *key = NULL;
    json_t *setting = NULL;
    json_object_foreach(part->settings, key, setting) {
        const char *value = json_string_value(setting);
        if (!connection_takes(key, part->engine, part->role)) {
            dd_hint(err, "ddtools-config(5) lists those that it can, under CONNECTIONS");
            return dd_refuse(err, "--%s: a config cannot hold the setting '%s'", part->option, key);
        }
        if (holds_secret(key, value)) {
            dd_auto_free char *variable = variable_for(part, key);
            dd_buf_addf(&part->text, "  %s: \"{{ env_var['%s'] }}\"\n", key, variable);
            if (!config_variable(variable))
                dd_buf_addf(unset, " %s", variable);
        } else if (here && is_relative_path(key, value)) {
            dd_auto_free char *path = dd_format("%s/%s", here, value);
            dd_yaml_text(&part->text, 2, key, path);
        } else {
            dd_yaml_text(&part->text, 2, key, value);
        }
    }
    if (takes_password && !json_object_get(part->settings, "password"))
        dd_buf_addf(&part->text, "  # password: \"{{ env_var['%s'] }}\"\n", password_variable);
    return 0;
}

static void add_heading(struct part *part, const char *comment)
{
    dd_yaml_comment(&part->text, 0, comment);
    dd_yaml_text(&part->text, 0, "id", part->id);
    dd_buf_addf(&part->text, "type: %s-%s\n", part->role == ROLE_TAP ? "tap" : "target",
                engine_schemes[part->engine]);
}

static void open_connection(struct part *part)
{
    dd_buf_add(&part->text, "db_conn:\n");
    if (part->engine == ENGINE_ODBC)
        dd_buf_add(&part->text, "  driver: odbc\n");
}

/* NULL where there is no telling. */
static const char *usual_schema(const struct part *part)
{
    switch (part->engine) {
    case ENGINE_POSTGRES:
        return "public";
    case ENGINE_MYSQL:
        return dd_json_text(part->settings, "dbname");
    case ENGINE_DUCKDB:
        return "main";
    case ENGINE_SNOWFLAKE:
        return dd_json_text_or(part->settings, "schema", "PUBLIC");
    default:
        return NULL;
    }
}

static const char *source_schema(const struct example *example, const struct part *tap)
{
    return example->schema ? example->schema : usual_schema(tap);
}

/* Without a target_schema, the schemas pair as they do for ddprobe --schema. */
static int add_schema(struct part *tap, const struct part *target, const struct example *example,
                      struct dd_error *err)
{
    const char *schema = source_schema(example, tap);
    if (!schema)
        return dd_refuse(err, "--source names no schema; give --schema");
    const char *target_schema = example->target_schema;
    if (!target_schema && target->engine == ENGINE_MYSQL)
        target_schema = usual_schema(target);
    if (!target_schema)
        target_schema = dd_json_text(target->settings, "schema");
    if (!target_schema && !example->schema && tap->engine != ENGINE_MYSQL)
        target_schema = usual_schema(target);

    dd_buf_add(&tap->text, tap_defaults);
    dd_yaml_text(&tap->text, 2, "- source_schema", schema);
    if (target_schema)
        dd_yaml_text(&tap->text, 4, "target_schema", target_schema);
    else
        dd_buf_add(&tap->text,
                   "    # target_schema: NAME # needed once a table is listed by name\n");
    dd_buf_add(&tap->text, tap_tables);
    return 0;
}

static int write_file(const struct part *part, struct dd_error *err)
{
    int fd = open(part->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    int failure = fd < 0 || dprintf(fd, "%s", part->text.data) < 0 ? errno : 0;
    if (fd >= 0 && close(fd))
        failure = errno;
    return failure ? dd_fail(err, "cannot write %s: %s", part->path, strerror(failure)) : 0;
}

static int write_files(const char *folder, struct part *const *parts, size_t count,
                       struct dd_error *err)
{
    if (mkdir(folder, 0755) && errno != EEXIST)
        return dd_refuse(err, "cannot make the folder %s: %s", folder, strerror(errno));
    for (size_t i = 0; i < count; i++)
        if (access(parts[i]->path, F_OK) == 0)
            return dd_refuse(err, "%s already exists; nothing was written", parts[i]->path);
    for (size_t i = 0; i < count; i++)
        if (write_file(parts[i], err))
            return -1;
    return 0;
}

int example_write(const struct example *example, struct dd_error *err)
{
    const int urls = !!example->source + !!example->target + !!example->backend;
    if (urls != 0 && urls != 3)
        return dd_refuse(err, "give --example all of --source, --target and --backend, or none");
    auto_part backend = {.option = "backend", .role = ROLE_BACKEND};
    auto_part target = {.option = "target", .role = ROLE_TARGET};
    auto_part tap = {.option = "source", .role = ROLE_TAP};
    if (read_url(&tap, urls ? example->source : "postgres://reader@localhost:5432/shop", err) ||
        read_url(&target, urls ? example->target : "postgres://reader@localhost:5432/dwh", err) ||
        read_url(&backend, urls ? example->backend : "postgres://ddtools@localhost:5432/ddtools",
                 err))
        return -1;

    dd_buf_add(&backend.text, settings_head);
    add_heading(&target, "The copy. A role that may only SELECT is enough.");
    open_connection(&target);
    add_heading(&tap, "The source, and which of its tables to check.");
    dd_yaml_text(&tap.text, 0, "target", target.id);
    open_connection(&tap);
    dd_auto_buf unset = {0};
    if (add_connection(&tap, &unset, err) || add_connection(&target, &unset, err) ||
        add_connection(&backend, &unset, err) || add_schema(&tap, &target, example, err))
        return -1;
    dd_buf_add(&backend.text, settings_tail);

    const char *folder = example->folder;
    backend.path = dd_format("%s/config.yml", folder);
    target.path = dd_format("%s/target_%s.yml", folder, target.id);
    tap.path = dd_format("%s/tap_%s.yml", folder, tap.id);
    struct part *const parts[] = {&backend, &target, &tap};
    if (write_files(folder, parts, DD_COUNT(parts), err))
        return -1;
    if (unset.length)
        dd_say("no secret was written; put them in these variables:%s", unset.data);
    dd_say("wrote a project in %s that checks the schema %s, and no other", folder,
           source_schema(example, &tap));
    dd_say("%s: ddconf -C %s | ddrecord -C %s import", urls ? "next" : "edit it, then run", folder,
           folder);
    return 0;
}
