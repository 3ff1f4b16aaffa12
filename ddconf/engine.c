#include "ddconf/engine.h"

#include <string.h>

#include "ddconf/yaml/value.h"
#include "libcommon/core/text.h"

const char *const engine_schemes[ENGINE_OTHER] = {
    [ENGINE_POSTGRES] = "postgres", [ENGINE_MYSQL] = "mysql",     [ENGINE_SNOWFLAKE] = "snowflake",
    [ENGINE_DUCKDB] = "duckdb",     [ENGINE_PARQUET] = "parquet", [ENGINE_ODBC] = "odbc",
};

static const char *const types[][ENGINE_OTHER] = {
    [ROLE_TAP][ENGINE_POSTGRES] = "tap-postgres",
    [ROLE_TAP][ENGINE_MYSQL] = "tap-mysql",
    [ROLE_TAP][ENGINE_SNOWFLAKE] = "tap-snowflake",
    [ROLE_TAP][ENGINE_DUCKDB] = "tap-duckdb",
    [ROLE_TARGET][ENGINE_POSTGRES] = "target-postgres",
    [ROLE_TARGET][ENGINE_MYSQL] = "target-mysql",
    [ROLE_TARGET][ENGINE_SNOWFLAKE] = "target-snowflake",
    [ROLE_TARGET][ENGINE_DUCKDB] = "target-duckdb",
};

enum engine engine_of_file(const struct node *root, enum role role)
{
    /* Any other driver is replication's own setting, or Snowflake's, and may be a secret. */
    const struct node *driver = node_get(node_get(root, "db_conn"), "driver");
    enum engine engine =
        engine_of_driver(driver && driver->kind == NODE_TEXT ? driver->text : NULL);
    if (engine == ENGINE_ODBC || engine == ENGINE_PARQUET)
        return engine;
    const char *type = value_text(node_get(root, "type"));
    engine = ENGINE_POSTGRES;
    while (engine < ENGINE_OTHER && !dd_text_is(type, types[role][engine]))
        engine++;
    return engine;
}

char *engine_describe_unknown(const struct node *root, enum role role)
{
    const char *type = value_text(value_require(root, "type"));
    dd_auto_buf known = {0};
    for (enum engine engine = ENGINE_POSTGRES; engine < ENGINE_OTHER; engine++)
        if (types[role][engine])
            dd_buf_addf(&known, "%s, ", types[role][engine]);
    if (!type)
        return NULL;
    return dd_format("type '%s' is not supported; data_diff works with %s"
                     "or any type whose db_conn has 'driver: odbc'",
                     type, known.data);
}

enum engine engine_of_driver(const char *driver)
{
    if (!driver)
        return ENGINE_OTHER;
    if (strcasecmp(driver, "postgresql") == 0)
        return ENGINE_POSTGRES;
    if (strcasecmp(driver, "mariadb") == 0)
        return ENGINE_MYSQL;
    enum engine engine = ENGINE_POSTGRES;
    while (engine < ENGINE_OTHER && strcasecmp(driver, engine_schemes[engine]) != 0)
        engine++;
    return engine;
}

enum name_case engine_case(enum engine engine)
{
    if (engine == ENGINE_ODBC || engine == ENGINE_MYSQL)
        return CASE_KEPT;
    return engine == ENGINE_SNOWFLAKE ? CASE_UPPER : CASE_LOWER;
}
