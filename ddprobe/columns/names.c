#include "ddprobe/columns/names.h"

#include <string.h>

#include "libcommon/catalog/twins.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"

json_t *names_pair(const struct dd_table tables[DD_SIDES],
                   struct dd_session *const sessions[DD_SIDES])
{
    json_auto_t *source = json_array();
    json_auto_t *target = json_array();
    for (enum dd_side side = 0; side < DD_SIDES; side++)
        for (size_t i = 0; i < tables[side].column_count; i++)
            dd_json_append(side == DD_SOURCE ? source : target,
                           dd_json_string(tables[side].columns[i].name));
    return dd_twins_find((struct dd_names){source, sessions[DD_SOURCE]->dialect->name_limit},
                         (struct dd_names){target, sessions[DD_TARGET]->dialect->name_limit});
}

const char *names_resolve(const struct catalogs *in, const char *name)
{
    const struct dd_column *column = dd_table_column(&in->tables[DD_SOURCE], name);
    return column ? column->name : name;
}

void names_add(json_t *names, const char *name)
{
    if (name && !dd_json_contains(names, name))
        dd_json_append(names, dd_json_string(name));
}

static void add_resolved(json_t *names, const struct catalogs *in, const json_t *wanted)
{
    dd_json_each(wanted, name)
        if (json_is_string(name))
            names_add(names, names_resolve(in, json_string_value(name)));
}

static bool is_listed(const struct catalogs *in, const json_t *list, const char *name)
{
    dd_json_each(list, each)
        if (dd_text_is(names_resolve(in, json_string_value(each)), name))
            return true;
    return false;
}

static const json_t *member_for(const struct catalogs *in, const json_t *object, const char *name)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach((json_t *)object, key, value)
        if (dd_text_is(names_resolve(in, key), name))
            return value;
    return NULL;
}

const json_t *names_rule(const struct catalogs *in, const char *name)
{
    return member_for(in, in->definition->column_rules, name);
}

const char *names_expression(const struct catalogs *in, enum dd_side side, const char *name)
{
    return dd_json_text(names_rule(in, name), side == DD_SOURCE ? "source_expr" : "target_expr");
}

const struct dd_column *names_column(const struct catalogs *in, enum dd_side side, const char *name)
{
    const struct dd_column *source = dd_table_column(&in->tables[DD_SOURCE], name);
    if (side == DD_SOURCE)
        return source;
    const json_t *twin = member_for(in, in->definition->column_map, name);
    if (!twin && source && !(twin = json_object_get(in->twins, source->name)))
        return NULL;
    return dd_table_column(&in->tables[DD_TARGET], twin ? json_string_value(twin) : name);
}

static bool is_taken(const struct catalogs *in, const char *target)
{
    const char *source = NULL;
    json_t *twin = NULL;
    json_object_foreach((json_t *)in->twins, source, twin)
        if (dd_text_is(json_string_value(twin), target))
            return true;
    return false;
}

/* Why the definition leaves the column out, or NULL. */
static const char *exclusion(const struct catalogs *in, const char *name)
{
    if (is_listed(in, in->definition->masked_columns, name))
        return "masked";
    return is_listed(in, in->definition->exclude_columns, name) ? "excluded" : NULL;
}

/* An expression may stand for a column that only the target has. */
static void add_all(json_t *names, const struct catalogs *in)
{
    const struct dd_table *source = &in->tables[DD_SOURCE];
    for (size_t i = 0; i < source->column_count; i++)
        if (!source->columns[i].incidental || names_column(in, DD_TARGET, source->columns[i].name))
            dd_json_append(names, dd_json_string(source->columns[i].name));
    const char *name = NULL;
    json_t *rule = NULL;
    json_object_foreach((json_t *)in->definition->column_rules, name, rule)
        if (dd_json_text(rule, "source_expr"))
            names_add(names, names_resolve(in, name));
}

json_t *names_compared(const struct catalogs *in)
{
    json_auto_t *wanted = json_array();
    if (in->definition->all_columns)
        add_all(wanted, in);
    add_resolved(wanted, in, in->definition->compare_columns);
    json_t *names = json_array();
    dd_json_each(wanted, name)
        if (!exclusion(in, json_string_value(name)))
            dd_json_append(names, json_incref(name));
    return names;
}

/* A column that the user left out or loosened cannot tell rows apart, nor can one that is absent.
 */
static bool may_be_key(const struct catalogs *in, const char *name)
{
    const struct dd_column *column = name ? names_column(in, DD_SOURCE, name) : NULL;
    return column && column->not_null && !exclusion(in, column->name) &&
           !names_rule(in, column->name) && names_column(in, DD_TARGET, column->name);
}

/* The shortest unique index over NOT NULL columns; among equals, the first. */
static const json_t *unique_key(const struct catalogs *in)
{
    const struct dd_table *source = &in->tables[DD_SOURCE];
    const json_t *best = NULL;
    for (size_t i = 0; i < source->index_count; i++) {
        const json_t *columns = source->indexes[i].columns;
        bool usable = source->indexes[i].unique;
        dd_json_each(columns, name)
            usable &= may_be_key(in, json_string_value(name));
        if (usable && (!best || json_array_size(columns) < json_array_size(best)))
            best = columns;
    }
    return best;
}

json_t *names_of_key(const struct catalogs *in)
{
    const json_t *primary = dd_table_primary_key(&in->tables[DD_SOURCE]);
    json_t *names = json_array();
    add_resolved(names, in, in->definition->key_columns);
    if (!json_array_size(names))
        add_resolved(names, in, primary ? primary : unique_key(in));
    return names;
}

/* Without its underscores and the like, so that OrderId is near order_id. */
static char *letters_of(const char *name)
{
    struct dd_buf letters = {0};
    for (; *name; name++)
        if (!strchr("_- ", *name))
            dd_buf_add_char(&letters, *name);
    return dd_buf_detach(&letters);
}

static const char *nearest(const struct catalogs *in, enum dd_side side, const char *name)
{
    dd_auto_free char *wanted = letters_of(name);
    const struct dd_table *table = &in->tables[side];
    size_t least = strlen(wanted) / 3 + 1;
    const char *best = NULL;
    for (size_t i = 0; i < table->column_count; i++) {
        const char *candidate = table->columns[i].name;
        dd_auto_free char *letters = letters_of(candidate);
        const size_t distance = dd_text_distance(wanted, letters);
        if (distance < least && (side == DD_SOURCE || !is_taken(in, candidate))) {
            least = distance;
            best = candidate;
        }
    }
    return best;
}

void names_suggest(struct dd_buf *out, const struct catalogs *in, enum dd_side side,
                   const char *name)
{
    const json_t *mapped =
        side == DD_TARGET ? member_for(in, in->definition->column_map, name) : NULL;
    const char *near = nearest(in, side, mapped ? json_string_value(mapped) : name);
    if (near && side == DD_TARGET)
        dd_buf_addf(out, " (did you mean --map %s=%s?)", name, near);
    else if (near)
        dd_buf_addf(out, " (did you mean %s?)", near);
}

void names_explain_skipped(const struct catalogs *in, const json_t *names, json_t *skipped)
{
    const struct dd_table *source = &in->tables[DD_SOURCE];
    for (size_t i = 0; i < source->column_count; i++) {
        const char *name = source->columns[i].name;
        const char *why = exclusion(in, name);
        if (!dd_json_contains(names, name))
            dd_json_set_text(skipped, name, why ? why : "not selected");
    }
}

static void warn_if_unknown(const struct catalogs *in, const char *option, const char *name,
                            json_t *warnings)
{
    if (names_column(in, DD_SOURCE, name) || names_expression(in, DD_SOURCE, name))
        return;
    dd_auto_buf words = {0};
    dd_buf_addf(&words, "%s names %s, which is no column of the source", option, name);
    names_suggest(&words, in, DD_SOURCE, name);
    dd_json_append(warnings, dd_json_string(words.data));
}

void names_warn_unused(const struct catalogs *in, const json_t *names, json_t *warnings)
{
    const struct dd_definition *definition = in->definition;
    dd_json_each(definition->exclude_columns, each)
        warn_if_unknown(in, "--exclude", json_string_value(each), warnings);
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach((json_t *)definition->column_map, name, value)
        warn_if_unknown(in, "--map", name, warnings);
    json_object_foreach((json_t *)definition->column_rules, name, value) {
        if (dd_json_contains(names, names_resolve(in, name)))
            continue;
        dd_auto_buf words = {0};
        dd_buf_addf(&words, "the rule for %s is not used, as no such column is compared", name);
        if (!names_column(in, DD_SOURCE, name))
            names_suggest(&words, in, DD_SOURCE, name);
        dd_json_append(warnings, dd_json_string(words.data));
    }
}
