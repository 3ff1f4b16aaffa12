#include "ddconf/glance.h"

#include <string.h>

#include "libcommon/core/json.h"

#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."

static const char *next_line(const char *line)
{
    const char *newline = strchr(line, '\n');
    return newline ? newline + 1 : NULL;
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* The value after the line's colon, which the caller frees; NULL unless it is one plain word. */
static char *plain_value(const char *line)
{
    const char *value = strchr(line, ':') + 1;
    value += strspn(value, " \"'");
    const size_t length = strspn(value, PLAIN);
    const char *rest = value + length + strspn(value + length, " \"'");
    return length && strchr("#\r\n", *rest) ? dd_strndup(value, length) : NULL;
}

char *glance_at_id(const char *text)
{
    const char *found = NULL;
    for (const char *line = text; line; line = next_line(line)) {
        if (!starts_with(line, "id:"))
            continue;
        if (found) /* as under {% if %} and {% else %} */
            return NULL;
        found = line;
    }
    return found ? plain_value(found) : NULL;
}

json_t *glance_at_tables(const char *text)
{
    json_t *tables = json_array();
    for (const char *line = text; line; line = next_line(line)) {
        if (!starts_with(line + strspn(line, " -"), "table_name:"))
            continue;
        dd_auto_free char *name = plain_value(line);
        dd_json_append(tables, dd_json_string(name));
    }
    return tables;
}

bool glance_finds_checks(const char *text)
{
    static const char key[] = "data_diff";
    for (const char *line = text; line; line = next_line(line)) {
        const char *at = memmem(line, strcspn(line, "\n"), key, strlen(key));
        if (starts_with(line + strspn(line, " -"), "table_name:") &&
            memchr(line, '*', strcspn(line, "#\n")))
            return true;
        if (at && line[strspn(line, " ")] != '#' && !starts_with(line, "data_diff_defaults:"))
            return true;
    }
    return false;
}
