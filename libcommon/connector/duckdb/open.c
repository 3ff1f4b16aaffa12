#include "open.h"

#include <errno.h>
#include <limits.h>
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

static const struct dd_setting confinement[] = {
    {"access_mode", "READ_ONLY"},
    {"temp_directory", ""},
    {"autoinstall_known_extensions", "false"},
    {"autoload_known_extensions", "false"},
    {"enable_external_access", "false"},
    {NULL, NULL},
};

static bool is(const struct dd_setting *setting, const char *key)
{
    return strcmp(setting->key, key) == 0;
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

static int configure(const struct dd_setting *settings, struct duck_config *config,
                     char path[PATH_MAX], struct dd_fault *fault)
{
    for (const struct dd_setting *rule = confinement; rule->key; rule++)
        if (duck.set_config(config, rule->key, rule->value))
            return duck_fail(fault, "this libduckdb does not accept %s", rule->key);
    const long cores = sysconf(_SC_NPROCESSORS_ONLN);
    char half[24];
    (void)snprintf(half, sizeof half, "%ld", cores > 1 ? cores / 2 : 1);
    int failed = read_setting(&(struct dd_setting){"threads", half}, config, path, fault);
    for (; settings->key && !failed; settings++)
        failed = read_setting(settings, config, path, fault);
    if (!failed && *path)
        return 0;
    fault->cause = DD_FAULT_SETTINGS;
    (void)snprintf(fault->hint, sizeof fault->hint, "write duckdb:PATH or duckdb:///ABSOLUTE/PATH");
    return failed ? failed : duck_fail(fault, "no file is named");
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
            (void)snprintf(fault->hint, sizeof fault->hint,
                           "DuckDB admits no reader beside a writer; run between loads");
            return NULL;
        }
        (void)nanosleep(&(struct timespec){.tv_nsec = LOCK_PAUSE_NANOSECONDS}, NULL);
    }
}

/* To DuckDB, names such as :memory: and md:x are not files; an absolute path always is. */
static int resolve(const char *path, char absolute[PATH_MAX], struct dd_fault *fault)
{
    struct stat status;
    if (!realpath(path, absolute) || stat(absolute, &status))
        return duck_fail(fault, "cannot open %s: %s", path, strerror(errno));
    return S_ISREG(status.st_mode) ? 0 : duck_fail(fault, "%s is not a file", path);
}

struct duck_database *duck_open(const struct dd_setting *settings, struct dd_fault *fault)
{
    char path[PATH_MAX] = "";
    char absolute[PATH_MAX];
    struct duck_config *config = NULL;
    struct duck_database *database = NULL;
    if (duck.create_config(&config))
        duck_fail(fault, "out of memory");
    else if (configure(settings, config, path, fault) == 0 && resolve(path, absolute, fault) == 0)
        database = open_file(absolute, config, fault);
    duck.destroy_config(&config);
    return database;
}
