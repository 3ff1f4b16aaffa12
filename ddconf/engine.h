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
    ENGINE_PARQUET,
    ENGINE_ODBC,
    ENGINE_OTHER,
};

extern const char *const engine_schemes[ENGINE_OTHER];

enum role {
    ROLE_TAP,
    ROLE_TARGET,
    ROLE_PRIMARY, /* a tap's own host, when its replica is what is scanned */
    ROLE_BACKEND,
    ROLE_ONE_FILE, /* either side of a one-file config */
};

/*
 * The engine of a tap's or target's file: by its `type`, unless its db_conn says `driver: odbc` or
 * `driver: parquet`. Says nothing of a type that it does not know.
 */
enum engine engine_of_file(const struct node *root, enum role role);
/* Why the file's type cannot be checked, which the caller frees. NULL after an error. */
char *engine_describe_unknown(const struct node *root, enum role role);
/* By the `driver` of a one-file config, which may be NULL. Any other is a plugin's. */
enum engine engine_of_driver(const char *driver);
/* The case in which its loader creates tables. */
enum name_case engine_case(enum engine engine);

#endif
