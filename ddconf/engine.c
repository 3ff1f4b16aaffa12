#include "ddconf/engine.h"

#include <string.h>

#include "ddconf/yaml/value.h"
#include "libcommon/core/text.h"

const char *const engine_schemes[ENGINE_OTHER] = {"postgres", "mysql", "snowflake", "duckdb"};

static const char *const types[][ENGINE_OTHER] = {
    [ROLE_TAP] = {"tap-postgres", "tap-mysql"},
    [ROLE_TARGET] = {"target-postgres", NULL, "target-snowflake", "target-duckdb"},
};

enum engine engine_of_type(const struct node *root, enum role role)
{
    const char *type = value_text(node_get(root, "type"));
    enum engine engine = ENGINE_POSTGRES;
    while (engine < ENGINE_OTHER && !dd_text_is(type, types[role][engine]))
        engine++;
    return engine;
}

void engine_refuse_type(const struct node *root, enum role role)
{
    const struct node *type = value_require(root, "type");
    const char *name = value_text(type);
    dd_auto_buf known = {0};
    for (enum engine engine = ENGINE_POSTGRES; engine < ENGINE_OTHER; engine++)
        if (types[role][engine])
            dd_buf_addf(&known, "%s%s", known.length ? ", " : "", types[role][engine]);
    if (name)
        node_error(type, "type '%s' is not supported; data_diff works with %s", name, known.data);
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
    return engine == ENGINE_SNOWFLAKE ? CASE_UPPER : CASE_LOWER;
}
