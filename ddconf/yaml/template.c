#include "ddconf/yaml/template.h"

#include <stdlib.h>
#include <string.h>

/*
 * A mark is a variable's name between U+FDD0 and U+FDD1, which Unicode keeps for a program's own
 * use. A mark with no name stands for template syntax that is not supported.
 */
#define MARK_OPEN "\xEF\xB7\x90"
#define MARK_CLOSE "\xEF\xB7\x91"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

enum {
    TAG_LIMIT = 256, /* how far to look for a tag's end */
    EXPANSION_LIMIT = 1024 * 1024,
};

struct reference {
    const char *name;
    size_t name_length;
    const char *end; /* NULL: not a template at all */
};

static bool skip(const char **at, const char *word)
{
    const char *start = *at + strspn(*at, " \t");
    bool found = strncmp(start, word, strlen(word)) == 0;
    if (found)
        *at = start + strlen(word);
    return found;
}

/* An editor may have doubled or escaped the quotes to suit the YAML around them. */
static bool skip_quotes(const char **at)
{
    *at += strspn(*at, " ");
    size_t length = strspn(*at, "'\"\\");
    *at += length;
    return length > 0;
}

static const char *end_of_tag(const char *at, const char *closer)
{
    size_t room = strnlen(at, TAG_LIMIT);
    const char *newline = memchr(at, '\n', room);
    const char *found = memmem(at, newline ? (size_t)(newline - at) : room, closer, strlen(closer));
    return found ? found + strlen(closer) : NULL;
}

/* `at` follows the two braces. */
static struct reference read_env_var(const char *at)
{
    if (!skip(&at, "env_var"))
        return (struct reference){0};
    bool dotted = skip(&at, ".");
    if (!dotted && !(skip(&at, "[") && skip_quotes(&at)))
        return (struct reference){0};
    struct reference found = {.name = at, .name_length = strspn(at, NAME_CHARACTERS)};
    at += found.name_length;
    if ((dotted || (skip_quotes(&at) && skip(&at, "]"))) && skip(&at, "}}"))
        found.end = at;
    return found;
}

/* `at` follows the dollar and the brace. */
static struct reference read_shell_variable(const char *at)
{
    size_t length = strspn(at, NAME_CHARACTERS);
    if (length && at[length] == '}')
        return (struct reference){.name = at, .name_length = length, .end = at + length + 1};
    bool has_default = length && at[length] && strchr(":-", at[length]);
    return (struct reference){.name = at, .end = has_default ? end_of_tag(at, "}") : NULL};
}

static struct reference read_reference(const char *at, enum template_syntax syntax)
{
    if (syntax == TEMPLATE_SHELL && strncmp(at, "${", 2) == 0)
        return read_shell_variable(at + 2);
    if (strncmp(at, "{{", 2) != 0 || at[2] == '{')
        return (struct reference){0};
    struct reference found = read_env_var(at + 2);
    if (found.end || syntax == TEMPLATE_SHELL)
        return found;
    return (struct reference){.name = at, .end = end_of_tag(at + 2, "}}")};
}

/* These add or hide lines, so no value of the file could be trusted. */
static bool starts_statement(const char *at)
{
    if (at[0] != '{' || (at[1] != '%' && at[1] != '#'))
        return false;
    return at[2] == ' ' || at[2] == '\n' || end_of_tag(at + 2, at[1] == '%' ? "%}" : "#}");
}

const char *template_mark(struct dd_buf *out, const char *text, enum template_syntax syntax)
{
    for (;;) {
        size_t plain = strcspn(text, "{$");
        dd_buf_add_bytes(out, text, plain);
        if (!*(text += plain))
            return NULL;
        if (syntax == TEMPLATE_JINJA && starts_statement(text))
            return text;
        struct reference found = read_reference(text, syntax);
        if (found.end)
            dd_buf_addf(out, MARK_OPEN "%.*s" MARK_CLOSE, (int)found.name_length, found.name);
        else
            dd_buf_add_char(out, *text);
        text = found.end ? found.end : text + 1;
    }
}

bool template_is_marked(const char *value)
{
    return strstr(value, MARK_OPEN) != NULL;
}

enum template_outcome template_expand(struct dd_buf *out, const char *value, struct dd_error *err)
{
    for (const char *mark = NULL; (mark = strstr(value, MARK_OPEN));) {
        dd_buf_add_bytes(out, value, (size_t)(mark - value));
        mark += strlen(MARK_OPEN);
        dd_auto_free char *name = dd_strndup(mark, strspn(mark, NAME_CHARACTERS));
        value = mark + strlen(name);
        if (!*name || !skip(&value, MARK_CLOSE)) {
            dd_refuse(err, "this template is not supported: the only Jinja is "
                           "{{ env_var['NAME'] }}, and a one-file config also takes ${NAME}");
            return TEMPLATE_UNSUPPORTED;
        }
        const char *replacement = getenv(name);
        if (!replacement) {
            dd_refuse(err, "the environment variable %s is not set", name);
            return TEMPLATE_UNSET;
        }
        dd_buf_add(out, replacement);
        if (out->length > EXPANSION_LIMIT) {
            dd_refuse(err, "with its variables it is over the limit of 1 MiB");
            return TEMPLATE_UNSUPPORTED;
        }
    }
    dd_buf_add(out, value);
    return TEMPLATE_EXPANDED;
}
