#include "libcommon/core/json.h"

#include <string.h>

#include "libcommon/core/text.h"

json_t *dd_json_bytes(const char *text, size_t length)
{
    json_t *valid = json_stringn(text, length);
    if (valid)
        return valid;
    dd_auto_buf repaired = {0};
    for (size_t at = 0; at < length;) {
        size_t width = dd_utf8_width(text + at, length - at);
        if (width)
            dd_buf_add_bytes(&repaired, text + at, width);
        else
            dd_buf_add(&repaired, "\xEF\xBF\xBD");
        at += width ? width : 1;
    }
    return json_stringn(dd_buf_text(&repaired), repaired.length);
}

json_t *dd_json_string(const char *text)
{
    return text ? dd_json_bytes(text, strlen(text)) : json_null();
}

void dd_json_set(json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new_nocheck(object, key, value))
        dd_out_of_memory();
}

void dd_json_append(json_t *array, json_t *value)
{
    if (json_array_append_new(array, value))
        dd_out_of_memory();
}

void dd_json_set_text(json_t *object, const char *key, const char *text)
{
    dd_json_set(object, key, dd_json_string(text));
}

void dd_json_remove(json_t *object, const char *key)
{
    (void)json_object_del(object, key); /* fails only when the key is already gone */
}

const char *dd_json_text(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    const char *text = json_string_value(value);
    return text && strlen(text) == json_string_length(value) ? text : NULL;
}

const char *dd_json_text_or(const json_t *object, const char *key, const char *otherwise)
{
    const char *text = dd_json_text(object, key);
    return text ? text : otherwise;
}

int64_t dd_json_integer(const json_t *object, const char *key, int64_t otherwise)
{
    const json_t *value = json_object_get(object, key);
    return json_is_integer(value) ? json_integer_value(value) : otherwise;
}

bool dd_json_flag(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

bool dd_json_contains(const json_t *strings, const char *text)
{
    dd_json_each(strings, item)
        if (dd_text_is(json_string_value(item), text))
            return true;
    return false;
}

void dd_json_join(struct dd_buf *out, const json_t *strings, const char *separator)
{
    dd_json_each(strings, item)
        dd_buf_addf(out, "%s%s", item_at ? separator : "",
                    json_is_string(item) ? json_string_value(item) : "NULL");
}

static int append(const char *bytes, size_t length, void *out)
{
    dd_buf_add_bytes(out, bytes, length);
    return 0;
}

void dd_json_dump(struct dd_buf *out, const json_t *value, size_t flags)
{
    flags |= JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15);
    if (json_dump_callback(value, append, out, flags))
        dd_out_of_memory();
}
