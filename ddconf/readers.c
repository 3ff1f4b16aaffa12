#include "ddconf/readers.h"

#include <string.h>

#include "ddconf/suggest.h"
#include "ddconf/yaml/value.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/record/definition.h"
#include "libcommon/time/cron.h"
#include "libcommon/time/duration.h"
#include "libcommon/time/zone.h"

enum {
    DEFAULT_RECHECK_SECONDS = 60
};

json_t *read_name(const struct node *node)
{
    const char *name = value_name(node);
    return name ? dd_json_string(name) : NULL;
}

/* Only an empty name that is typed as such means none, and not a variable that is empty. */
json_t *read_timestamp_column(const struct node *node)
{
    return node->kind == NODE_TEXT && !*node->text ? dd_json_string("") : read_name(node);
}

json_t *read_zone(const struct node *node)
{
    const char *name = value_name(node);
    struct dd_error err = {0};
    if (!name)
        return NULL;
    if (dd_zone_find(name, &err))
        return dd_json_string(name);
    node_error(node, "%s: %s", node->key, err.message);
    return NULL;
}

json_t *read_text(const struct node *node)
{
    const char *text = value_text(node);
    return text ? dd_json_string(text) : NULL;
}

json_t *read_flag(const struct node *node)
{
    bool flag = false;
    return value_flag(node, &flag) ? json_boolean(flag) : NULL;
}

json_t *read_initial_scan(const struct node *node)
{
    static const char *const word[] = {"overlap"};
    const char *text = value_text(node);
    if (!text || !suggest_is_near(text, word[0]))
        return read_flag(node);
    return suggest_choose(node, "initial_full_scan", text, word, 1) < 0 ? NULL
                                                                        : dd_json_string(text);
}

static json_t *number_within(const struct node *node, int64_t least, int64_t most)
{
    int64_t number = 0;
    return value_number(node, least, most, &number) ? json_integer(number) : NULL;
}

json_t *read_count(const struct node *node)
{
    return number_within(node, 0, INT64_MAX);
}

json_t *read_connection_count(const struct node *node)
{
    return number_within(node, 1, DD_CONNECTIONS_LIMIT);
}

json_t *read_version(const struct node *node)
{
    return number_within(node, 1, 1);
}

json_t *read_digits(const struct node *node)
{
    return number_within(node, 1, DD_FLOAT_DIGITS_LIMIT);
}

/* More digits than a double is sure to hold ask for no rounding at all. */
json_t *read_precision(const struct node *node)
{
    int64_t digits = 0;
    return value_number(node, 1, INT32_MAX, &digits) && digits <= DD_FLOAT_DIGITS_LIMIT
               ? json_integer(digits)
               : NULL;
}

/* Takes over `names`. */
static json_t *at_least_one(const struct node *node, json_t *names)
{
    if (!names || json_array_size(names))
        return names;
    node_error(node, "%s: the list is empty", node->key);
    json_decref(names);
    return NULL;
}

json_t *read_key_columns(const struct node *node)
{
    return at_least_one(node, value_names(node));
}

json_t *read_columns(const struct node *node)
{
    json_auto_t *names = value_names(node);
    if (!dd_json_contains(names, "*"))
        return json_incref(names);
    if (json_array_size(names) == 1)
        return dd_json_string("*");
    node_error(node, "%s: \"*\" stands alone; name what to leave out in exclude_columns",
               node->key);
    return NULL;
}

json_t *read_column_map(const struct node *node)
{
    json_t *renames = json_object();
    const struct node *map = value_map(node);
    node_each(map, member) {
        json_t *target = read_name(member);
        if (target)
            dd_json_set(renames, member->key, target);
    }
    return renames;
}

static json_t *choose_one(const struct node *node, const char *const *known, size_t count)
{
    const char *word = value_name(node);
    if (!word || suggest_choose(node, node->key, word, known, count) < 0)
        return NULL;
    return dd_json_string(word);
}

json_t *read_hashing(const struct node *node)
{
    return choose_one(node, dd_hashing_names, DD_HASHING_COUNT);
}

json_t *read_timestamp_unit(const struct node *node)
{
    return choose_one(node, dd_timestamp_units, DD_TIMESTAMP_UNIT_COUNT);
}

/* The chosen names, in the order of `known`. */
static json_t *choose_many(const struct node *node, const char *what, const char *const *known,
                           size_t count)
{
    size_t errors = node_errors_so_far(node);
    json_auto_t *names = value_names(node);
    dd_json_each(names, name)
        (void)suggest_choose(node->count == json_array_size(names) ? &node->members[name_at] : node,
                             what, json_string_value(name), known, count);
    if (node_errors_so_far(node) > errors)
        return NULL;
    json_t *chosen = json_array();
    for (size_t i = 0; i < count; i++)
        if (dd_json_contains(names, known[i]))
            dd_json_append(chosen, dd_json_string(known[i]));
    return chosen;
}

json_t *read_checks(const struct node *node)
{
    return at_least_one(node, choose_many(node, "check", dd_check_names, DD_CHECK_COUNT));
}

json_t *read_tolerances(const struct node *node)
{
    return choose_many(node, "tolerance", dd_tolerance_names, DD_TOLERANCE_COUNT);
}

static json_t *read_column_rule(const struct node *node)
{
    static const char *const known[] = {"source_expr", "target_expr", "within", "tolerate"};
    const struct node *map = value_map(node);
    json_t *rule = json_object();
    node_each(map, member) {
        if (suggest_choose(member, "key", member->key, known, DD_COUNT(known)) < 0 ||
            member->kind == NODE_NULL)
            continue;
        json_auto_t *value =
            dd_text_is(member->key, "tolerate") ? read_tolerances(member) : read_name(member);
        if (json_is_string(value) || json_array_size(value))
            dd_json_set(rule, member->key, json_incref(value));
    }
    return rule;
}

json_t *read_column_rules(const struct node *node)
{
    const struct node *map = value_map(node);
    json_t *rules = json_object();
    node_each(map, column) {
        json_auto_t *rule = read_column_rule(column);
        if (json_object_size(rule))
            dd_json_set(rules, column->key, json_incref(rule));
    }
    return rules;
}

/* Returns the one spelling that all ways to write the schedule share. */
static json_t *read_cron(const struct node *node, struct dd_cron *cron)
{
    const char *text = value_text(node);
    struct dd_error err = {0};
    if (!text)
        return NULL;
    if (dd_cron_parse(text, cron, &err)) {
        node_error(node, "%s: %s", node->key, err.message);
        return NULL;
    }
    dd_auto_buf spelling = {0};
    dd_cron_format(&spelling, cron);
    return dd_json_string(spelling.data);
}

json_t *read_frequency(const struct node *node)
{
    struct dd_cron cron = {0};
    json_t *spelling = read_cron(node, &cron);
    if (!spelling)
        return NULL;
    json_t *fields = json_object();
    dd_json_set(fields, "frequency", spelling);
    dd_json_set(fields, "longest_gap_seconds", json_integer(dd_cron_longest_gap(&cron)));
    return fields;
}

json_t *read_audit_frequency(const struct node *node)
{
    const char *text = value_text(node);
    if (text && strcasecmp(text, "off") == 0)
        return dd_json_string("off");
    if (text && strcasecmp(text, "auto") == 0)
        return dd_json_string("auto");
    return read_cron(node, &(struct dd_cron){0});
}

/* A one-file config may give bare seconds, whose fraction rounds up. */
static bool parse_bare_seconds(const char *text, int64_t *seconds)
{
    dd_auto_free char *whole = dd_strndup(text, strcspn(text, "."));
    const char *fraction = text + strlen(whole) + (text[strlen(whole)] == '.');
    if (*text == '-' || !dd_text_integer(whole, seconds) || *seconds >= DD_DURATION_LIMIT ||
        fraction[strspn(fraction, "0123456789")])
        return false;
    *seconds += fraction[strspn(fraction, "0")] != '\0';
    return true;
}

static json_t *duration_in(const struct node *node, const char *text)
{
    int64_t seconds = 0;
    struct dd_error err = {0};
    if (!text)
        return NULL;
    if ((node->document->config->is_one_file && parse_bare_seconds(text, &seconds)) ||
        dd_duration_parse(text, &seconds, &err) == 0)
        return json_integer(seconds);
    node_error(node, "%s: %s", node->key, err.message);
    return NULL;
}

json_t *read_duration(const struct node *node)
{
    return duration_in(node, value_text(node));
}

json_t *read_offset(const struct node *node)
{
    const char *text = value_text(node);
    return duration_in(node, text && *text == '-' ? text + 1 : text);
}

json_t *read_timeout(const struct node *node)
{
    json_auto_t *seconds = read_duration(node);
    if (!seconds || json_integer_value(seconds))
        return json_incref(seconds);
    node_error(node, "%s: must be at least 1s", node->key);
    return NULL;
}

json_t *read_recheck(const struct node *node)
{
    static const char *const known[] = {"delay", "rounds"};
    if (!value_map(node))
        return NULL;
    node_each(node, member)
        (void)suggest_choose(member, "key", member->key, known, DD_COUNT(known));
    int64_t rounds = 1;
    (void)value_number(node_get(node, "rounds"), 0, INT32_MAX, &rounds);
    const struct node *delay = node_get(node, "delay");
    json_t *seconds = delay ? read_duration(delay) : json_integer(DEFAULT_RECHECK_SECONDS);
    if (!seconds)
        return NULL;
    json_t *fields = json_object();
    dd_json_set(fields, "recheck_delay_seconds", seconds);
    dd_json_set(fields, "recheck_rounds", json_integer(rounds));
    return fields;
}
