#include "ddconf/yaml/config.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

const char *config_variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static char *folder_of(const char *path, bool is_file)
{
    dd_auto_free char *copy = dd_strdup(path);
    for (size_t length = strlen(copy); length > 1 && copy[length - 1] == '/';)
        copy[--length] = '\0';
    return dd_strdup(is_file ? dirname(copy) : copy);
}

int config_open(struct config *config, const char *path, const char *password_file,
                struct dd_error *err)
{
    config->path = path ? path : config_variable("DD_CONFIG");
    config->vault.password_file =
        password_file ? password_file : config_variable("DD_VAULT_PASSWORD_FILE");
    if (!config->path) {
        dd_hint(err, "'ddconf --example DIR' writes one to start from");
        return dd_refuse(err, "no config: give -C DIR or -C FILE, or set DD_CONFIG");
    }
    struct stat status;
    if (stat(config->path, &status))
        return dd_refuse(err, "cannot read the config %s: %s", config->path, strerror(errno));
    config->is_one_file = !S_ISDIR(status.st_mode);
    config->folder = folder_of(config->path, config->is_one_file);
    return 0;
}

void config_free(struct config *config)
{
    free(config->folder);
    vault_free(&config->vault);
    problems_free(&config->problems);
}
