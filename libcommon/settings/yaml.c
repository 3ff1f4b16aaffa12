#include "libcommon/settings/yaml.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "libcommon/core/json.h"
#include "libcommon/core/text.h"

static bool needs_quotes(const char *text)
{
    static const char *const words[] = {"true", "false", "null", "yes", "no",
                                        "on",   "off",   "y",    "n"};
    for (size_t i = 0; i < DD_COUNT(words); i++)
        if (strcasecmp(text, words[i]) == 0)
            return true;
    for (const char *at = text; *at; at++)
        if (!isalnum((unsigned char)*at) && *at != '_')
            return true;
    return !isalpha((unsigned char)*text) && *text != '_';
}

/* Besides what YAML or a terminal would act on, a brace could start one of ddconf's templates. */
static bool needs_escape(uint32_t point)
{
    return point < ' ' || point == '{' || (point >= 0x7F && point <= 0xA0) ||
           (point >= 0x2000 && point <= 0x206F) || (point >= 0xE000 && point <= 0xFFFF);
}

static void add_escaped(struct dd_buf *out, const char *text, const char *special)
{
    for (size_t left = strlen(text), width = 0; left; text += width, left -= width) {
        uint32_t point = 0;
        width = dd_utf8_decode(text, left, &point);
        if (!width || needs_escape(point))
            dd_buf_addf(out, "\\u%04" PRIX32, width ? point : 0xFFFD);
        else
            dd_buf_addf(out, "%s%.*s", strchr(special, *text) ? "\\" : "", (int)width, text);
        width += !width;
    }
}

static void add_string(struct dd_buf *out, const char *text)
{
    const char *quote = needs_quotes(text) ? "\"" : "";
    dd_buf_add(out, quote);
    add_escaped(out, text, "\"\\");
    dd_buf_add(out, quote);
}

static void add_flow(struct dd_buf *out, const json_t *value)
{
    if (json_is_string(value)) {
        add_string(out, json_string_value(value));
    } else if (json_is_array(value)) {
        dd_buf_add_char(out, '[');
        dd_json_each(value, item) {
            dd_buf_add(out, item_at ? ", " : "");
            add_flow(out, item);
        }
        dd_buf_add_char(out, ']');
    } else if (json_is_object(value)) {
        const char *separator = "";
        const char *key = NULL;
        json_t *member = NULL;
        dd_buf_add_char(out, '{');
        json_object_foreach((json_t *)value, key, member) {
            dd_buf_add(out, separator);
            add_string(out, key);
            dd_buf_add(out, ": ");
            add_flow(out, member);
            separator = ", ";
        }
        dd_buf_add_char(out, '}');
    } else {
        dd_json_dump(out, value, JSON_ENCODE_ANY);
    }
}

void dd_yaml_value(struct dd_buf *out, int indent, const char *key, const json_t *value)
{
    dd_buf_addf(out, "%*s%s: ", indent, "", key);
    add_flow(out, value);
    dd_buf_add_char(out, '\n');
}

void dd_yaml_text(struct dd_buf *out, int indent, const char *key, const char *text)
{
    json_auto_t *value = dd_json_string(text);
    dd_yaml_value(out, indent, key, value);
}

void dd_yaml_comment(struct dd_buf *out, int indent, const char *text)
{
    dd_buf_addf(out, "%*s# ", indent, "");
    add_escaped(out, text, "");
    dd_buf_add_char(out, '\n');
}
