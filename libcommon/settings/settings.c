#include "libcommon/settings/settings.h"

#include <string.h>

#include "libcommon/core/json.h"
#include "libcommon/core/secret.h"
#include "libcommon/core/text.h"
#include "libcommon/settings/ask.h"
#include "libcommon/settings/url.h"

bool dd_is_connection_name(const char *text)
{
    return strncmp(text, "tap:", 4) == 0 || strncmp(text, "target:", 7) == 0 ||
           dd_text_is(text, "backend") || dd_text_is(text, "source") || dd_text_is(text, "target");
}

static int expand_url(json_t *settings, struct dd_error *err)
{
    const char *url = dd_json_text(settings, "url");
    if (!url)
        return 0;
    json_auto_t *parts = dd_url_parse(url, err);
    if (!parts)
        return -1;
    if (json_object_update_missing(settings, parts))
        dd_out_of_memory();
    dd_json_remove(settings, "url");
    return 0;
}

json_t *dd_settings_load(const char *config, const char *name_or_url, struct dd_error *err)
{
    if (!dd_is_connection_name(name_or_url))
        return dd_url_parse(name_or_url, err);
    json_auto_t *settings = dd_ask_ddconf(config, "--connection", name_or_url, err);
    if (!settings || expand_url(settings, err))
        return NULL;
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(settings, key, value)
        if (dd_setting_is_secret(key))
            dd_secret_remember(json_string_value(value));
    return json_incref(settings);
}

void dd_hide_passwords(json_t *result)
{
    static const char *const fields[] = {"source_connection", "target_connection"};
    for (size_t i = 0; i < DD_COUNT(fields); i++) {
        const char *connection = dd_json_text(result, fields[i]);
        dd_auto_free char *label =
            !connection || dd_is_connection_name(connection) ? NULL : dd_url_label(connection);
        if (label)
            dd_json_set_text(result, fields[i], label);
    }
}
