#include "libcommon/connector/registry.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "libcommon/connector/builtin.h"
#include "libcommon/core/text.h"

static const struct {
    const char *scheme;
    const struct dd_connector *connector;

} builtins[] = {
    {"postgres", &dd_postgres_connector},   {"postgresql", &dd_postgres_connector},
    {"mysql", &dd_mysql_connector},         {"mariadb", &dd_mysql_connector},
    {"snowflake", &dd_snowflake_connector}, {"odbc", &dd_odbc_connector},
};

/* Those beside the program come before the install's, so that a build tree uses its own. */
static void add_folders(struct dd_buf *folders)
{
    const char *chosen = getenv("DD_CONNECTOR_PATH");
    dd_auto_free char *self = realpath("/proc/self/exe", NULL);
    if (chosen && *chosen)
        dd_buf_addf(folders, "%s:", chosen);
    if (self) {
        *strrchr(self, '/') = '\0';
        dd_buf_addf(folders, "%s:%s/../lib/ddtools:", self, self);
    }
    dd_buf_add(folders, DD_PLUGIN_DIR);
}

/* Unlike in PATH, an empty entry is not the current folder. */
static char *locate(const char *scheme, const char *folders)
{
    for (const char *at = folders; *(at += strspn(at, ":")); at += strcspn(at, ":")) {
        char *path = dd_format("%.*s/ddconnector-%s.so", (int)strcspn(at, ":"), at, scheme);
        if (access(path, F_OK) == 0)
            return path;
        free(path);
    }
    return NULL;
}

static int check_plugin(const struct dd_connector *connector, const char *path,
                        struct dd_error *err)
{
    if (!connector)
        return dd_fail(err, "%s is no connector: it does not define ddconnector", path);
    if (connector->abi != DD_CONNECTOR_ABI) {
        dd_hint(
            err,
            "port it to this version's ddconnector.h, as ddconnector(3) describes, and rebuild it");
        return dd_fail(err, "%s was built for connector ABI %d, not %d", path, connector->abi,
                       DD_CONNECTOR_ABI);
    }

    if (!connector->connect || !connector->run || !connector->ask || !connector->cancel ||
        !connector->close || !connector->quote_name || !connector->quote_text)
        return dd_fail(err, "%s leaves out a function that every connector needs", path);
    return 0;
}

static const struct dd_connector *load_plugin(const char *path, struct dd_error *err)
{
    void *plugin = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!plugin) {
        dd_fail(err, "cannot load a connector: %s", dlerror());
        return NULL;
    }
    const struct dd_connector *connector = dlsym(plugin, "ddconnector");

    return check_plugin(connector, path, err) ? NULL : connector;
}

const struct dd_connector *dd_connector_find(const char *scheme, struct dd_error *err)
{
    for (size_t i = 0; i < DD_COUNT(builtins); i++) {
        if (dd_text_is(scheme, builtins[i].scheme))
            return builtins[i].connector;
    }
    dd_auto_buf folders = {0};
    add_folders(&folders);
    dd_auto_free char *path = scheme && !strchr(scheme, '/') ? locate(scheme, folders.data) : NULL;
    if (path)
        return load_plugin(path, err);
    dd_hint(err, "postgres, mysql, snowflake and odbc are built in; ddconnector-%s.so is not in %s",
            scheme ? scheme : "", folders.data);
    if (dd_text_is(scheme, "sqlite") || dd_text_is(scheme, "sqlite3"))
        dd_hint(err, "SQLite is read through ODBC: write 'odbc:DRIVER=SQLite3;DATABASE=FILE'");
    dd_refuse(err, "no connector for the scheme '%s'", scheme ? scheme : "");
    return NULL;
}
