#include "ddprobe/scan/where.h"

#include <stdbool.h>
#include <string.h>

#include "libcommon/core/json.h"
#include "libcommon/time/zone.h"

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

/* `sort` is "condition" or "expression". */
static int check(const char *sql, const char *sort, struct dd_error *err)
{
    long depth = 0;
    for (const char *at = sql; *at && depth >= 0; at++) {
        if (strchr("'\"`", *at) && !(at = end_of_quoted(at)))
            return dd_refuse(err, "a quote is not closed; write a quote inside text as ''");
        if (*at == ';' || starts_comment(at))
            return dd_refuse(err, "it must be one %s, without ; or comments", sort);
        depth += (*at == '(') - (*at == ')');
    }
    return depth ? dd_refuse(err, "its parentheses do not balance") : 0;
}

int where_check(const char *where, struct dd_error *err)
{
    return check(where, "condition", err) ? dd_wrap(err, "where") : 0;
}

static int check_side(const struct dd_definition *definition, enum dd_side side,
                      struct dd_error *err)
{
    if (definition->zone[side] && !dd_zone_find(definition->zone[side], err))
        return dd_wrap(err, "%s_zone", dd_side_names[side]);
    if (definition->side_where[side] && check(definition->side_where[side], "condition", err))
        return dd_wrap(err, "%s_where", dd_side_names[side]);
    const char *member = side == DD_SOURCE ? "source_expr" : "target_expr";
    const char *column = NULL;
    json_t *rule = NULL;
    json_object_foreach((json_t *)definition->column_rules, column, rule)
        if (dd_json_text(rule, member) && check(dd_json_text(rule, member), "expression", err))
            return dd_wrap(err, "%s for %s", member, column);
    return 0;
}

int where_check_definition(const struct dd_definition *definition, struct dd_error *err)
{
    if (definition->where && where_check(definition->where, err))
        return -1;
    return check_side(definition, DD_SOURCE, err) ? -1 : check_side(definition, DD_TARGET, err);
}
