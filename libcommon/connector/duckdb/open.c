#include "open.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
    LOCK_TRIES = 50,
    LOCK_PAUSE_NANOSECONDS = 100000000
};

static bool is(const struct dd_setting *setting, const char *key)
{
    return strcmp(setting->key, key) == 0;
}

const char *duck_setting(const struct dd_setting *settings, const char *key)
{
    while (settings->key && !is(settings, key))
        settings++;
    return settings->key ? settings->value : NULL;
}

bool duck_wants_parquet(const struct dd_setting *settings)
{
    const char *scheme = duck_setting(settings, "scheme");
    return scheme && strcmp(scheme, "parquet") == 0;
}

/* duckdb:///a/b comes as the database a/b. */
static int read_setting(const struct dd_setting *setting, struct duck_config *config,
                        char path[PATH_MAX], struct dd_fault *fault)
{
    if (is(setting, "path") || is(setting, "dbname")) {
        const char *root = is(setting, "dbname") ? "/" : "";
        if (snprintf(path, PATH_MAX, "%s%s", root, setting->value) >= PATH_MAX)
            return duck_fail(fault, "the path is too long");
    } else if (is(setting, "threads") || is(setting, "memory_limit")) {
        if (duck.set_config(config, setting->key, setting->value))
            return duck_fail(fault, "DuckDB does not accept this value of %s", setting->key);
    } else if (!is(setting, "scheme")) {
        return duck_fail(fault, "'%s' is not a DuckDB connection setting", setting->key);
    }
    return 0;
}

static int read_settings(const struct dd_setting *settings, struct duck_config *config,
                         char path[PATH_MAX], struct dd_fault *fault)
{
    const char *scheme = duck_wants_parquet(settings) ? "parquet" : "duckdb";
    const long cores = sysconf(_SC_NPROCESSORS_ONLN);
    char half[24];
    (void)snprintf(half, sizeof half, "%ld", cores > 1 ? cores / 2 : 1);
    const struct dd_setting threads = {.key = "threads", .value = half};
    int failed = read_setting(&threads, config, path, fault);
    for (; settings->key && !failed; settings++)
        failed = read_setting(settings, config, path, fault);
    if (!failed && *path)
        return 0;
    fault->cause = DD_FAULT_SETTINGS;
    duck_hint(fault, "write %s:PATH or %s:///ABSOLUTE/PATH", scheme, scheme);
    return failed ? failed : duck_fail(fault, "no file is named");
}

static int require(struct duck_config *config, const char *key, const char *value,
                   struct dd_fault *fault)
{
    if (duck.set_config(config, key, value))
        return duck_fail(fault, "this libduckdb does not accept %s", key);
    return 0;
}

static int configure(const struct dd_setting *settings, struct duck_config *config,
                     char path[PATH_MAX], struct dd_fault *fault)
{
    if (require(config, "temp_directory", "", fault) ||
        require(config, "autoinstall_known_extensions", "false", fault) ||
        require(config, "autoload_known_extensions", "false", fault))
        return -1;
    return read_settings(settings, config, path, fault);
}

static struct duck_database *open_file(const char *path, struct duck_config *config,
                                       struct dd_fault *fault)
{
    for (int tries = 1;; tries++) {
        struct duck_database *database = NULL;
        char *error = NULL;
        if (duck.get_or_create_from_cache(duck.cache, path, &database, config, &error) == 0)
            return database;
        bool locked = error && strstr(error, "Could not set lock");
        duck_fail(fault, "%s", error ? error : "DuckDB cannot open the file");
        duck.free(error);
        if (!locked)
            return NULL;
        if (tries == LOCK_TRIES) {
            duck_hint(fault, "DuckDB admits no reader beside a writer; run between loads");
            return NULL;
        }
        (void)nanosleep(&(struct timespec){.tv_nsec = LOCK_PAUSE_NANOSECONDS}, NULL);
    }
}

/* To DuckDB, names such as :memory: and md:x are not files; an absolute path always is. */
static struct duck_database *open_database(const char *path, struct duck_config *config,
                                           struct dd_fault *fault)
{
    char absolute[PATH_MAX];
    struct stat status;
    struct duck_database *database = NULL;
    if (!realpath(path, absolute) || stat(absolute, &status))
        duck_fail(fault, "cannot open %s: %s", path, strerror(errno));
    else if (!S_ISREG(status.st_mode))
        duck_fail(fault, "%s is not a file", path);
    else if (require(config, "access_mode", "READ_ONLY", fault) == 0 &&
             require(config, "enable_external_access", "false", fault) == 0)
        database = open_file(absolute, config, fault);
    const char *extension = strrchr(path, '.');
    if (!database && extension && strcasecmp(extension, ".parquet") == 0) {
        fault->cause = DD_FAULT_SETTINGS;
        duck_hint(fault, "write parquet:%s", path);
        duck_fail(fault, "%s is not a DuckDB database", path);
    }
    return database;
}

struct duck_database *duck_open(const struct dd_setting *settings, char path[PATH_MAX],
                                struct dd_fault *fault)
{
    struct duck_config *config = NULL;
    struct duck_database *database = NULL;
    *path = '\0';
    if (duck.create_config(&config))
        duck_fail(fault, "out of memory");
    else if (configure(settings, config, path, fault) == 0)
        database = duck_wants_parquet(settings) ? open_file(":memory:", config, fault)
                                                : open_database(path, config, fault);
    duck.destroy_config(&config);
    return database;
}
