#include "ddconf/connection.h"

#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ddconf/suggest.h"
#include "ddconf/yaml/value.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/settings/tls.h"
#include "libcommon/settings/url.h"

/* Sets of connections, to say which of them take a setting. */
enum {
    POSTGRES = 1 << ENGINE_POSTGRES,
    MYSQL = 1 << ENGINE_MYSQL,
    SNOWFLAKE = 1 << ENGINE_SNOWFLAKE,
    DUCKDB = 1 << ENGINE_DUCKDB,
    PARQUET = 1 << ENGINE_PARQUET,
    ODBC = 1 << ENGINE_ODBC,
    PLUGIN = 1 << ENGINE_OTHER,
    BACKEND = PLUGIN << 1,
    CLASSIC = POSTGRES | MYSQL | PLUGIN,
    SERVERS = CLASSIC | SNOWFLAKE,
};

/* None of these quotes the value in an error. */
typedef const char *setting_reader(const struct node *node);

static const char *read_port(const struct node *node)
{
    const char *text = value_text(node);
    int64_t port = 0;
    if (!text || !*text || (strchr(text, ',') && !text[strspn(text, "0123456789,")]))
        return text;
    if (!value_number(node, 1, UINT16_MAX, &port))
        return NULL;
    return document_own(node->document, dd_format("%d", (int)port));
}

static const char *read_ssl(const struct node *node)
{
    bool wanted = false;
    return value_flag(node, &wanted) && wanted ? "true" : NULL;
}

static const char *read_sslmode(const struct node *node)
{
    const char *text = value_text(node);
    for (size_t i = 0; text && i < DD_COUNT(dd_tls_mode_names); i++)
        if (strcasecmp(text, dd_tls_mode_names[i]) == 0)
            return dd_tls_mode_names[i];
    if (text)
        node_error(node,
                   "sslmode: expected disable, allow, prefer, require, verify-ca or verify-full");
    return NULL;
}

static const char *read_lower_case(const struct node *node)
{
    const char *text = value_text(node);
    return text ? document_own(node->document, names_fold(text, CASE_LOWER)) : NULL;
}

static const char *read_path(const struct node *node)
{
    const char *path = value_text(node);
    if (!path || !*path || *path == '/')
        return path;
    const char *folder = node->document->config->folder;
    dd_auto_free char *absolute = realpath(folder, NULL);
    return document_own(node->document, dd_format("%s/%s", absolute ? absolute : folder, path));
}

/* PEM text or a path. PipelineWise looks in the working directory, so that stays the fallback. */
static const char *read_pem(const struct node *node)
{
    const char *beside_config = read_path(node);
    return !beside_config || access(beside_config, F_OK) == 0 ? beside_config : value_text(node);
}

static const struct setting {
    const char *name;
    setting_reader *read;
    int engines;
    const char *synonym;
} settings_known[] = {
    {.name = "host", .read = value_text, .engines = SERVERS},
    {.name = "port", .read = read_port, .engines = SERVERS},
    {.name = "user", .read = value_text, .engines = SERVERS | ODBC},
    {.name = "password", .read = value_exact, .engines = SERVERS | ODBC},
    {.name = "dbname", .read = value_text, .engines = SERVERS, .synonym = "database"},
    {.name = "ssl", .read = read_ssl, .engines = CLASSIC},
    {.name = "sslmode", .read = read_sslmode, .engines = CLASSIC},
    {.name = "ssl_ca", .read = read_pem, .engines = CLASSIC, .synonym = "sslrootcert"},
    {.name = "ssl_cert", .read = read_pem, .engines = CLASSIC, .synonym = "sslcert"},
    {.name = "ssl_key", .read = read_pem, .engines = CLASSIC, .synonym = "sslkey"},
    {.name = "connect_timeout", .read = value_text, .engines = POSTGRES | MYSQL},
    {.name = "socket", .read = value_text, .engines = MYSQL},
    {.name = "engine", .read = read_lower_case, .engines = MYSQL},
    {.name = "account", .read = value_text, .engines = SNOWFLAKE},
    {.name = "schema", .read = value_text, .engines = SNOWFLAKE},
    {.name = "warehouse", .read = value_text, .engines = SNOWFLAKE},
    {.name = "role", .read = value_text, .engines = SNOWFLAKE},
    {.name = "token", .read = value_text, .engines = SNOWFLAKE},
    {.name = "authenticator", .read = value_text, .engines = SNOWFLAKE},
    {.name = "private_key", .read = read_pem, .engines = SNOWFLAKE},
    {.name = "private_key_passphrase", .read = value_exact, .engines = SNOWFLAKE},
    {.name = "driver", .read = value_text, .engines = SNOWFLAKE, .synonym = "odbc_driver"},
    {.name = "dsn", .read = value_text, .engines = SNOWFLAKE | ODBC},
    {.name = "path", .read = read_path, .engines = DUCKDB | PARQUET | PLUGIN},
    {.name = "threads", .read = value_text, .engines = DUCKDB | PARQUET},
    {.name = "memory_limit", .read = value_text, .engines = DUCKDB | PARQUET},
    {.name = "ddl_user", .read = value_text, .engines = BACKEND},
    {.name = "ddl_password", .read = value_exact, .engines = BACKEND},
};

/* A tap's replica_host, replica_port, replica_user or replica_password, unless it is empty. */
static const struct node *find_replica_setting(const struct node *map, const char *name)
{
    static const char *const replaceable[] = {"host", "port", "user", "password"};
    for (size_t i = 0; i < DD_COUNT(replaceable); i++) {
        if (!dd_text_is(name, replaceable[i]))
            continue;
        dd_auto_free char *key = dd_format("replica_%s", name);
        const struct node *node = node_get(map, key);
        return node && node->kind == NODE_TEXT && !*node->text ? NULL : node;
    }
    return NULL;
}

static const struct node *find_setting(const struct node *map, const struct setting *setting,
                                       enum role role)
{
    const struct node *node = role == ROLE_TAP ? find_replica_setting(map, setting->name) : NULL;
    bool names_the_engine = role == ROLE_ONE_FILE && dd_text_is(setting->name, "driver");
    if (!node && !names_the_engine)
        node = node_get(map, setting->name);
    if (!node && setting->synonym)
        node = node_get(map, setting->synonym);
    return node;
}

static void check_essentials(const struct node *map, enum engine engine)
{
    if (engine == ENGINE_DUCKDB && !node_get(map, "dsn"))
        (void)value_require(map, "path");
    if (engine == ENGINE_PARQUET)
        (void)value_require(map, "path");
    if (engine == ENGINE_ODBC)
        (void)value_require(map, "dsn");
    if (engine == ENGINE_SNOWFLAKE && !node_get(map, "dsn") && !node_get(map, "host"))
        (void)value_require(map, "account");
}

/* Such as ssl_mode, useSSL or verify_cert; but not `lossless`, or a key that encrypts files. */
static bool looks_like_tls(const char *key)
{
    static const char pattern[] =
        "(^|[^a-z])(ssl|tls|cert|ca(cert|file|path)?([^a-z]|$))|"
        "(ssl|tls|(client|server|root|verify)cert(ificate)?)([^a-z]|$)|^encrypt$|secure_transport";
    regex_t compiled;
    if (regcomp(&compiled, pattern, REG_EXTENDED | REG_ICASE | REG_NOSUB))
        dd_out_of_memory();
    const bool matches = regexec(&compiled, key, 0, NULL, 0) == 0;
    regfree(&compiled);
    return matches;
}

static int users_of(enum engine engine, enum role role)
{
    return 1 << engine | (role == ROLE_BACKEND ? BACKEND : 0);
}

bool connection_takes(const char *key, enum engine engine, enum role role)
{
    for (size_t i = 0; i < DD_COUNT(settings_known); i++)
        if (dd_text_is(key, settings_known[i].name) || dd_text_is(key, settings_known[i].synonym))
            return settings_known[i].engines & users_of(engine, role);
    return false;
}

/* Other keys belong to replication, and are ignored. One about TLS would be trusted in vain. */
static void refuse_unknown_tls(const struct node *map, enum engine engine, enum role role)
{
    node_each(map, member) {
        if (connection_takes(member->key, engine, role) || !looks_like_tls(member->key))
            continue;
        if (users_of(engine, role) & CLASSIC)
            node_error(member,
                       "%s: not a TLS setting that ddtools knows; "
                       "use sslmode, ssl_ca, ssl_cert or ssl_key",
                       member->key);
        else
            node_error(member,
                       "%s: ddtools does not set TLS for this engine; "
                       "remove it, and set TLS in the engine's driver",
                       member->key);
    }
}

static json_t *read_settings(const struct node *map, enum engine engine, const char *scheme,
                             enum role role)
{
    const int wanted = users_of(engine, role);
    json_t *settings = json_object();
    dd_json_set_text(settings, "scheme", scheme);
    check_essentials(map, engine);
    if (role != ROLE_PRIMARY)
        refuse_unknown_tls(map, engine, role);
    for (size_t i = 0; i < DD_COUNT(settings_known); i++) {
        const struct setting *setting = &settings_known[i];
        const struct node *node =
            setting->engines & wanted ? find_setting(map, setting, role) : NULL;
        const char *value = node ? setting->read(node) : NULL;
        if (value && *value)
            dd_json_set_text(settings, setting->name, value);
    }
    return settings;
}

/*
 * The primary is only asked how far the replica should be. A config may well keep the primary's
 * password out of our reach, so settings that cannot be read are left out, and are no error.
 */
static void add_primary(json_t *settings, const struct node *map, enum engine engine)
{
    struct problems *problems = &map->document->config->problems;
    const struct problems before = *problems;
    json_auto_t *primary = read_settings(map, engine, engine_schemes[engine], ROLE_PRIMARY);
    if (problems->errors == before.errors && json_object_get(primary, "host"))
        dd_json_set(settings, "primary", json_incref(primary));
    problems_rewind(problems, &before);
}

json_t *connection_of_file(const struct node *root, enum role role)
{
    enum engine engine = engine_of_file(root, role);
    if (engine == ENGINE_OTHER) {
        dd_auto_free char *why = engine_describe_unknown(root, role);
        if (why)
            node_error(node_get(root, "type"), "%s", why);
        return NULL;
    }
    const struct node *map = value_map(value_require(root, "db_conn"));
    if (!map)
        return NULL;
    json_t *settings = read_settings(map, engine, engine_schemes[engine], role);
    if (role == ROLE_TAP && find_replica_setting(map, "host"))
        add_primary(settings, map, engine);
    return settings;
}

json_t *connection_of_backend(const struct node *node)
{
    return value_map(node) ? read_settings(node, ENGINE_POSTGRES, "postgres", ROLE_BACKEND) : NULL;
}

/* With no replication to own them, unknown keys are mistakes. */
static void refuse_unknown_keys(const struct node *map)
{
    const char *known[2 * DD_COUNT(settings_known)];
    size_t count = 0;
    for (size_t i = 0; i < DD_COUNT(settings_known); i++) {
        known[count++] = settings_known[i].name;
        if (settings_known[i].synonym)
            known[count++] = settings_known[i].synonym;
    }
    node_each(map, member) /* an empty one may be the tail of a password with a comma */
        if (member->kind != NODE_NULL)
            (void)suggest_choose(member, "key", member->key, known, count);
}

static void add_dsn(json_t *settings, const struct node *node, enum engine engine)
{
    const char *dsn = value_text(node);
    if (!dsn || !*dsn || engine == ENGINE_ODBC || engine == ENGINE_PARQUET)
        return;
    size_t scheme_length = strcspn(dsn, ":= ");
    if (strncmp(dsn + scheme_length, "://", 3) == 0 && engine != ENGINE_DUCKDB) {
        dd_json_remove(settings, "dsn");
        dd_json_set_text(settings, "url", dsn);
    } else if (engine == ENGINE_DUCKDB) {
        dd_json_set_text(settings, "path", read_path(node));
    } else if (engine == ENGINE_MYSQL) {
        node_error(node, "dsn: expected a URL such as mysql://user@host/dbname");
    } else {
        dd_json_set_text(settings, engine == ENGINE_POSTGRES ? "conninfo" : "dsn", dsn);
    }
}

/* Any word may be a plugin's scheme, but one close to a built-in's is a slip.
 * "odbc" is too short for that: adbc and db2 are as close to it as a slip would be. */
static void check_plugin_name(const struct node *driver, const char *name)
{
    bool is_mistake = name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789+-_")] != '\0';
    for (enum engine known = ENGINE_POSTGRES; known < ENGINE_ODBC; known++)
        is_mistake = is_mistake || suggest_is_near(name, engine_schemes[known]);
    if (is_mistake)
        suggest_error(driver, "driver", name, engine_schemes, ENGINE_OTHER);
}

json_t *connection_of_side(const struct node *node)
{
    const struct node *driver = value_require(value_map(node), "driver");
    const char *name = value_name(driver);
    if (!name)
        return NULL;
    enum engine engine = engine_of_driver(name);
    if (engine == ENGINE_OTHER)
        check_plugin_name(driver, name);
    refuse_unknown_keys(node);
    json_t *settings = read_settings(
        node, engine, engine == ENGINE_OTHER ? name : engine_schemes[engine], ROLE_ONE_FILE);
    add_dsn(settings, node_get(node, "dsn"), engine);
    return settings;
}

void connection_mask(json_t *settings)
{
    static const char *const also_secret[] = {"url", "conninfo", "dsn", "ssl_key", "private_key"};
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(settings, key, value) {
        bool is_secret = dd_setting_is_secret(key);
        for (size_t i = 0; i < DD_COUNT(also_secret); i++)
            is_secret = is_secret || dd_text_is(key, also_secret[i]);
        if (json_is_object(value))
            connection_mask(value);
        else if (is_secret && json_string_set(value, "***"))
            dd_out_of_memory();
    }
}
