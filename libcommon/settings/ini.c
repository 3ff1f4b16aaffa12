#include "libcommon/settings/ini.h"

#include <ctype.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>

#include "libcommon/core/json.h"
#include "libcommon/core/text.h"

enum {
    DEEPEST_INCLUDE = 10
};

static void read_file(json_t *options, const char *path, const char *const *groups, int depth);

static char *trim(char *text)
{
    char *end = text + strlen(text);
    while (end > text && isspace((unsigned char)end[-1]))
        *--end = '\0';
    return text + strspn(text, " \t");
}

/* A # begins a comment only after a space, since passwords hold it too. */
static char *without_comment(char *text)
{
    for (char *mark = text; (mark = strchr(mark, '#')); mark++)
        if (mark > text && isspace((unsigned char)mark[-1]))
            *mark-- = '\0';
    return trim(text);
}

static char *without_quotes(char *written)
{
    char *value = trim(written);
    char *closing = *value == '"' || *value == '\'' ? strrchr(value + 1, *value) : NULL;
    if (!closing)
        return without_comment(value);
    *closing = '\0';
    return value + 1;
}

static json_t *read_value(char *written)
{
    static const char escapes[] = "bnrst\\'\"", meanings[] = "\b\n\r \t\\'\"";
    dd_auto_buf value = {0};
    for (const char *at = without_quotes(written); *at; at++) {
        const char *escape = at[0] == '\\' && at[1] ? strchr(escapes, at[1]) : NULL;
        dd_buf_add_bytes(&value, escape ? &meanings[escape - escapes] : at, 1);
        at += escape != NULL;
    }
    /* A password need not be UTF-8. */
    return json_string_nocheck(dd_buf_text(&value));
}

static void read_option(json_t *options, char *line)
{
    char *key = without_comment(strsep(&line, "="));
    if (!dd_utf8_valid(key, strlen(key)))
        return;
    for (char *underscore = key; (underscore = strchr(underscore, '_'));)
        *underscore = '-';
    dd_json_remove(options, key);
    dd_json_set(options, key, line ? read_value(line) : json_true());
}

static void read_folder(json_t *options, const char *folder, const char *const *groups, int depth)
{
    dd_auto_free char *pattern = dd_format("%s/*.cnf", folder);
    glob_t files = {0};
    if (glob(pattern, 0, NULL, &files) == 0)
        for (size_t i = 0; i < files.gl_pathc; i++)
            read_file(options, files.gl_pathv[i], groups, depth);
    globfree(&files);
}

static bool is_wanted(char *heading, const char *const *groups)
{
    const char *name = trim(strsep(&heading, "]"));
    while (*groups && !dd_text_is(name, *groups))
        groups++;
    return *groups;
}

static void read_file(json_t *options, const char *path, const char *const *groups, int depth)
{
    FILE *file = depth <= DEEPEST_INCLUDE ? fopen(path, "re") : NULL;
    if (!file)
        return;
    dd_auto_free char *buffer = NULL;
    size_t size = 0;
    for (bool wanted = false; getline(&buffer, &size, file) >= 0;) {
        char *line = trim(buffer);
        if (strncmp(line, "!includedir", strlen("!includedir")) == 0)
            read_folder(options, trim(line + strlen("!includedir")), groups, depth + 1);
        else if (strncmp(line, "!include", strlen("!include")) == 0)
            read_file(options, trim(line + strlen("!include")), groups, depth + 1);
        else if (*line == '[')
            wanted = is_wanted(line + 1, groups);
        else if (wanted && *line && *line != '#' && *line != ';')
            read_option(options, line);
    }
    (void)fclose(file);
}

void dd_ini_read(json_t *options, const char *path, const char *const *groups)
{
    read_file(options, path, groups, 0);
}
