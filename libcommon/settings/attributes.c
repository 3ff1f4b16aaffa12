#include "libcommon/settings/attributes.h"

#include <string.h>

#include "libcommon/core/json.h"
#include "libcommon/core/secret.h"
#include "libcommon/core/text.h"

bool dd_setting_is_secret(const char *key)
{
    static const char *const marks[] = {"password", "passphrase", "pwd", "token", "secret"};
    for (size_t i = 0; i < DD_COUNT(marks); i++)
        if (strcasestr(key, marks[i]))
            return true;
    return false;
}

#define SPACES " \t\r\n"

/* Returns where the value ends, or NULL if its brace is not closed. */
static const char *read_value(const char *at, struct dd_buf *value)
{
    if (*at != '{') {
        dd_buf_add_bytes(value, at, strcspn(at, ";"));
        return at + value->length;
    }
    for (at++; at[0] != '}' || at[1] == '}'; at += *at == '}' ? 2 : 1) {
        if (!*at)
            return NULL;
        dd_buf_add_char(value, *at);
    }
    at += 1 + strspn(at + 1, SPACES);
    return !*at || *at == ';' ? at : NULL;
}

/* After a forgotten semicolon, as in UID=me PWD=x, a password is part of another value. */
static bool may_hold_secret(const char *keyword, const char *value)
{
    return dd_setting_is_secret(keyword) || strstr(keyword, "KEY") || strstr(keyword, "PASS") ||
           (strchr(value, '=') && dd_setting_is_secret(value)) ||
           (strchr(value, ':') && strchr(value, '@'));
}

/* Returns what follows the attribute, or NULL. */
static const char *read_attribute(const char *at, json_t *attributes)
{
    size_t length = strcspn(at, "=;");
    dd_auto_buf value = {0};
    const char *end = length && at[length] == '=' ? read_value(at + length + 1, &value) : NULL;
    if (!end)
        return NULL;
    dd_auto_free char *as_written = dd_strndup(at + length + 1, (size_t)(end - at) - length - 1);
    while (at[length - 1] == ' ')
        length--;
    dd_auto_free char *written = dd_strndup(at, length);
    dd_auto_free char *keyword = dd_text_change_case(written, true);
    if (may_hold_secret(keyword, dd_buf_text(&value))) {
        dd_secret_remember(value.data);
        dd_secret_remember(as_written);
    }
    if (!json_object_get(attributes, keyword))
        dd_json_set_text(attributes, keyword, dd_buf_text(&value));
    return end;
}

json_t *dd_attributes_parse(const char *text)
{
    json_auto_t *attributes = json_object();
    const char *at = dd_utf8_valid(text, strlen(text)) ? text : NULL;
    while (at && *(at += strspn(at, ";" SPACES)))
        at = read_attribute(at, attributes);
    return at ? json_incref(attributes) : NULL;
}

char *dd_attributes_label(const char *text)
{
    static const char *const shown[] = {"DSN",  "DRIVER",   "SERVER", "HOST",
                                        "PORT", "DATABASE", "UID"};
    json_auto_t *attributes = dd_attributes_parse(text);
    if (!attributes)
        return NULL;
    struct dd_buf label = {0};
    for (size_t i = 0; i < DD_COUNT(shown); i++) {
        const char *value = dd_json_text(attributes, shown[i]);
        if (!value || strpbrk(value, "=;") || may_hold_secret(shown[i], value))
            continue;
        dd_buf_separate(&label, ";");
        dd_buf_addf(&label, "%s=%s", shown[i], value);
    }
    return dd_buf_detach(&label);
}
