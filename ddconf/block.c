#include "ddconf/block.h"

#include <string.h>

#include "ddconf/suggest.h"
#include "ddconf/yaml/value.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/record/definition.h"
#include "libcommon/time/cron.h"
#include "libcommon/time/duration.h"

enum {
    DEFAULT_RECHECK_SECONDS = 60
};

/* Returns a new value, or NULL for none. */
typedef json_t *key_reader(const struct node *node);

static json_t *read_name(const struct node *node)
{
    const char *name = value_name(node);
    return name ? dd_json_string(name) : NULL;
}

static json_t *read_text(const struct node *node)
{
    const char *text = value_text(node);
    return text ? dd_json_string(text) : NULL;
}

static json_t *read_flag(const struct node *node)
{
    bool flag = false;
    return value_flag(node, &flag) ? json_boolean(flag) : NULL;
}

static json_t *number_within(const struct node *node, int64_t least, int64_t most)
{
    int64_t number = 0;
    return value_number(node, least, most, &number) ? json_integer(number) : NULL;
}

static json_t *read_count(const struct node *node)
{
    return number_within(node, 0, INT64_MAX);
}

static json_t *read_version(const struct node *node)
{
    return number_within(node, 1, 1);
}

static json_t *read_digits(const struct node *node)
{
    return number_within(node, 1, DD_FLOAT_DIGITS_LIMIT);
}

/* More digits than a double is sure to hold ask for no rounding at all. */
static json_t *read_precision(const struct node *node)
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

static json_t *read_key_columns(const struct node *node)
{
    return at_least_one(node, value_names(node));
}

static json_t *read_columns(const struct node *node)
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

static json_t *read_column_map(const struct node *node)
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

/* The chosen names, in the order of `known`. */
static json_t *choose(const struct node *node, const char *what, const char *const *known,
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

static json_t *read_checks(const struct node *node)
{
    return at_least_one(node, choose(node, "check", dd_check_names, DD_CHECK_COUNT));
}

static json_t *read_tolerances(const struct node *node)
{
    return choose(node, "tolerance", dd_tolerance_names, DD_TOLERANCE_COUNT);
}

static json_t *read_frequency(const struct node *node)
{
    const char *text = value_text(node);
    struct dd_cron cron = {0};
    struct dd_error err = {0};
    if (!text)
        return NULL;
    if (dd_cron_parse(text, &cron, &err)) {
        node_error(node, "frequency: %s", err.message);
        return NULL;
    }
    dd_auto_buf spelling = {0};
    dd_cron_format(&spelling, &cron);
    return json_pack("{s:s, s:I}", "frequency", spelling.data, "longest_gap_seconds",
                     (json_int_t)dd_cron_longest_gap(&cron));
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

static json_t *read_duration(const struct node *node)
{
    return duration_in(node, value_text(node));
}

static json_t *read_offset(const struct node *node)
{
    const char *text = value_text(node);
    return duration_in(node, text && *text == '-' ? text + 1 : text);
}

static json_t *read_timeout(const struct node *node)
{
    json_auto_t *seconds = read_duration(node);
    if (!seconds || json_integer_value(seconds))
        return json_incref(seconds);
    node_error(node, "%s: must be at least 1s", node->key);
    return NULL;
}

static json_t *read_recheck(const struct node *node)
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
    return seconds ? json_pack("{s:o, s:I}", "recheck_delay_seconds", seconds, "recheck_rounds",
                               (json_int_t)rounds)
                   : NULL;
}

enum format {
    PROJECT = 1,
    ONE_FILE = 2,
    BOTH = PROJECT | ONE_FILE,
};

static const struct key {
    const char *name;
    const char *field; /* NULL: the reader returns an object of several */
    key_reader *read;
    enum format formats;
} keys[] = {
    {"name", "check", read_name, ONE_FILE},
    {"source_table", "source_table", read_name, ONE_FILE},
    {"target_table", "target_table", read_name, BOTH},
    {"checks", "checks", read_checks, BOTH},
    {"key_column", "key_columns", read_key_columns, PROJECT},
    {"primary_key", "key_columns", read_key_columns, ONE_FILE},
    {"timestamp_column", "timestamp_column", read_name, PROJECT},
    {"watermark_column", "timestamp_column", read_name, ONE_FILE},
    {"compare_columns", "compare_columns", read_columns, BOTH},
    {"exclude_columns", "exclude_columns", value_names, BOTH},
    {"column_map", "column_map", read_column_map, BOTH},
    {"where", "where", read_text, BOTH},
    {"tolerate", "tolerate", read_tolerances, BOTH},
    {"float_digits", "float_digits", read_digits, PROJECT},
    {"float_precision", "float_digits", read_precision, ONE_FILE},
    {"strict", "strict", read_flag, BOTH},
    {"limit", "limit", read_count, BOTH},
    {"grace", "grace_seconds", read_duration, BOTH},
    {"recheck", NULL, read_recheck, BOTH},
    {"statement_timeout", "statement_timeout_seconds", read_timeout, BOTH},
    {"row_limit", "row_limit", read_count, BOTH},
    {"frequency", NULL, read_frequency, PROJECT},
    {"window_start", "window_start_seconds", read_offset, PROJECT},
    {"window_end", "window_end_seconds", read_offset, PROJECT},
    {"initial_full_scan", "initial_full_scan", read_flag, PROJECT},
    {"schema_version", "schema_version", read_version, PROJECT},
    {"leaf_size", "leaf_size", read_count, ONE_FILE},
    {"segment_fanout", "segment_fanout", read_count, ONE_FILE},
};

static const struct key *find_key(const struct node *member)
{
    enum format format = member->document->config->is_one_file ? ONE_FILE : PROJECT;
    const char *known[DD_COUNT(keys)];
    size_t count = 0;
    for (const struct key *key = keys; key < keys + DD_COUNT(keys); key++) {
        if (!(key->formats & format))
            continue;
        if (dd_text_is(member->key, key->name))
            return key;
        known[count++] = key->name;
    }
    suggest_error(member, "key", member->key, known, count);
    return NULL;
}

json_t *block_read(const struct node *map, json_t *defaults)
{
    json_t *fields = defaults ? json_copy(defaults) : json_object();
    node_each(map, member) {
        const struct key *key = find_key(member);
        if (!key || member->kind == NODE_NULL)
            continue;
        json_auto_t *value = key->read(member);
        if (!value)
            dd_json_remove(fields, key->field ? key->field : key->name);
        else if (key->field)
            dd_json_set(fields, key->field, json_incref(value));
        else if (json_object_update(fields, value))
            dd_out_of_memory();
    }
    return fields;
}
