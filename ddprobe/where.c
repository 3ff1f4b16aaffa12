#include "ddprobe/where.h"

#include <stdbool.h>
#include <string.h>

/* The closing quote, or NULL. Engines disagree on whether \' is one, so that counts as none. */
static const char *end_of_quoted(const char *open)
{
    const char *close = strchr(open + 1, *open);
    size_t backslashes = 0;
    while (close && close[-1 - (long)backslashes] == '\\')
        backslashes++;
    return backslashes % 2 ? NULL : close;
}

static bool starts_comment(const char *at)
{
    return strncmp(at, "--", 2) == 0 || strncmp(at, "/*", 2) == 0 || strncmp(at, "//", 2) == 0;
}

int where_check(const char *where, struct dd_error *err)
{
    long depth = 0;
    for (const char *at = where; *at && depth >= 0; at++) {
        if (strchr("'\"`", *at) && !(at = end_of_quoted(at)))
            return dd_refuse(err, "where: a quote is not closed; write a quote inside text as ''");
        if (*at == ';' || starts_comment(at))
            return dd_refuse(err, "where: it must be one condition, without ; or comments");
        depth += (*at == '(') - (*at == ')');
    }
    return depth ? dd_refuse(err, "where: its parentheses do not balance") : 0;
}
