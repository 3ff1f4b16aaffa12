/* The databases that ddconf knows by name. */
#ifndef DDCONF_ENGINE_H
#define DDCONF_ENGINE_H

#include "ddconf/names.h"
#include "ddconf/yaml/node.h"

enum engine {
    ENGINE_POSTGRES,
    ENGINE_MYSQL,
    ENGINE_SNOWFLAKE,
    ENGINE_DUCKDB,
    ENGINE_OTHER,
};

extern const char *const engine_schemes[ENGINE_OTHER];

enum role {
    ROLE_TAP,
    ROLE_TARGET,
    ROLE_BACKEND,
    ROLE_ONE_FILE, /* either side of a one-file config */
};

/* By the `type` of a tap or target file. Says nothing of one that it does not know. */
enum engine engine_of_type(const struct node *root, enum role role);
/* Reports that the file's type cannot be checked. */
void engine_refuse_type(const struct node *root, enum role role);
/* By the `driver` of a one-file config, which may be NULL. Any other is a plugin's. */
enum engine engine_of_driver(const char *driver);
/* The case in which its loader creates tables. */
enum name_case engine_case(enum engine engine);

#endif
