#include "libcommon/connector/registry.h"

#include "libcommon/connector/builtin.h"
#include "libcommon/core/text.h"

static const struct {
    const char *scheme;
    const struct dd_connector *connector;
} builtins[] = {
    {"postgres", &dd_postgres_connector},
    {"postgresql", &dd_postgres_connector},
    {"mysql", &dd_mysql_connector},
    {"mariadb", &dd_mysql_connector},
};

const struct dd_connector *dd_connector_find(const char *scheme, struct dd_error *err)
{
    for (size_t i = 0; i < DD_COUNT(builtins); i++)
        if (dd_text_is(scheme, builtins[i].scheme))
            return builtins[i].connector;
    dd_refuse(err, "no connector for the scheme '%s'", scheme ? scheme : "");
    return NULL;
}
