/* Where the config is, and what every part of ddconf needs in order to read it. */
#ifndef DDCONF_CONFIG_H
#define DDCONF_CONFIG_H

#include "ddconf/yaml/problems.h"
#include "ddconf/yaml/vault.h"

/* What to do about a value that is encrypted, or comes from a variable that is not set. */
enum secrets {
    SECRETS_NEEDED,
    SECRETS_SKIPPED,
    SECRETS_TRIED, /* decrypt if there is a vault password; warn of an unset variable */
};

struct config {
    const char *path;
    char *folder; /* `path`, or the folder that holds it */
    bool is_one_file;
    enum secrets secrets;
    struct vault vault;
    struct problems problems;
};

#define auto_config struct config DD_CLEANUP(config_free)

/* A NULL `path` means $DD_CONFIG, and a NULL `password_file` $DD_VAULT_PASSWORD_FILE. */
int config_open(struct config *config, const char *path, const char *password_file,
                struct dd_error *err);
void config_free(struct config *config);
/* The variable's value; NULL when it is unset or empty. */
const char *config_variable(const char *name);

#endif
