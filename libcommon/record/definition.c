#include "libcommon/record/definition.h"

#include <inttypes.h>
#include <string.h>

#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/time/duration.h"

const char *const dd_check_names[DD_CHECK_COUNT] = {
    "schema_compatibility", "structure", "row_count", "distinct_key_count", "null_key_count",
    "duplicate_key_count",  "min_key",   "max_key",   "row_checksum",
};
const char *const dd_tolerance_names[DD_TOLERANCE_COUNT] = {
    "empty-as-null", "zero-date-as-null", "milliseconds", "microseconds", "float-rounding",
    "truthy",        "extra-rows",        "stale-source",
};
const char *const dd_hashing_names[DD_HASHING_COUNT] = {"auto", "server", "client"};
const char *const dd_timestamp_units[DD_TIMESTAMP_UNIT_COUNT] = {"s", "ms", "us"};
const char *const dd_side_names[DD_SIDES] = {"source", "target"};

enum shape {
    TEXT,
    FLAG,
    FLAG_OR_OVERLAP,
    NUMBER,
    NAMES,
    NAMES_OR_ALL,
    NAME_MAP,
    CHECKS,
    TOLERANCES,
    COLUMN_RULES,
    TIMESTAMP_UNIT,
    HASHING,
};

#define FIELD(key, member, form)                                                                   \
    .name = (key), .offset = offsetof(struct dd_definition, member), .shape = (form)
#define DURATION(key, member) FIELD(key, member, NUMBER), .most = DD_DURATION_LIMIT

static const struct field {
    const char *name;
    size_t offset;
    enum shape shape;
    bool required, operating;
    int64_t least, most;
} fields[] = {
    {FIELD("check", check, TEXT), .required = true},
    {FIELD("tap_id", tap_id, TEXT)},
    {FIELD("target_id", target_id, TEXT)},
    {FIELD("source_connection", connection[DD_SOURCE], TEXT), .required = true},
    {FIELD("source_database", table[DD_SOURCE].database, TEXT)},
    {FIELD("source_schema", table[DD_SOURCE].schema, TEXT)},
    {FIELD("source_table", table[DD_SOURCE].table, TEXT), .required = true},
    {FIELD("target_connection", connection[DD_TARGET], TEXT), .required = true},
    {FIELD("target_database", table[DD_TARGET].database, TEXT)},
    {FIELD("target_schema", table[DD_TARGET].schema, TEXT)},
    {FIELD("target_table", table[DD_TARGET].table, TEXT), .required = true},
    {FIELD("checks", checks, CHECKS), .required = true},
    {FIELD("key_columns", key_columns, NAMES)},
    {FIELD("timestamp_column", timestamp_column, TEXT)},
    {FIELD("timestamp_unit", timestamp_unit, TIMESTAMP_UNIT)},
    {FIELD("source_zone", zone[DD_SOURCE], TEXT)},
    {FIELD("target_zone", zone[DD_TARGET], TEXT)},
    {FIELD("compare_columns", compare_columns, NAMES_OR_ALL)},
    {FIELD("exclude_columns", exclude_columns, NAMES)},
    {FIELD("column_map", column_map, NAME_MAP)},
    {FIELD("column_rules", column_rules, COLUMN_RULES)},
    {FIELD("where", where, TEXT)},
    {FIELD("source_where", side_where[DD_SOURCE], TEXT)},
    {FIELD("target_where", side_where[DD_TARGET], TEXT)},
    {FIELD("tolerate", tolerate, TOLERANCES)},
    {FIELD("float_digits", float_digits, NUMBER), .least = 1, .most = DD_FLOAT_DIGITS_LIMIT},
    {FIELD("strict", strict, FLAG)},
    {FIELD("print_rows", print_rows, FLAG)},
    {FIELD("limit", limit, NUMBER), .most = INT64_MAX},
    {DURATION("grace_seconds", grace_seconds)},
    {DURATION("recheck_delay_seconds", recheck_delay_seconds)},
    {FIELD("recheck_rounds", recheck_rounds, NUMBER), .most = INT32_MAX},
    {DURATION("statement_timeout_seconds", timeout_seconds), .least = 1},
    {FIELD("row_limit", row_limit, NUMBER), .most = INT64_MAX},
    {FIELD("frequency", frequency, TEXT)},
    {DURATION("window_start_seconds", window_start_seconds)},
    {DURATION("window_end_seconds", window_end_seconds)},
    {FIELD("initial_full_scan", initial_full_scan, FLAG_OR_OVERLAP)},
    {FIELD("audit_frequency", audit_frequency, TEXT), .operating = true},
    {DURATION("retry_failed_seconds", retry_failed_seconds), .operating = true},
    {DURATION("confirm_after_seconds", confirm_after_seconds), .operating = true},
    {FIELD("detect_stall", detect_stall, FLAG), .operating = true},
    {DURATION("settle_seconds", settle_seconds), .operating = true},
    {FIELD("hash", hash, HASHING), .operating = true},
    {FIELD("connections", connections, NUMBER), .least = 1, .most = DD_CONNECTIONS_LIMIT,
     .operating = true},
    {FIELD("part_rows", part_rows, NUMBER), .least = 1, .most = INT64_MAX, .operating = true},
    {DURATION("allowance_seconds", allowance_seconds), .operating = true},
    {FIELD("masked_columns", masked_columns, NAMES), .operating = true},
    {FIELD("listed_tables", listed_tables, NAMES), .operating = true},
    {FIELD("source_place", place[DD_SOURCE], TEXT), .operating = true},
    {FIELD("target_place", place[DD_TARGET], TEXT), .operating = true},
};

static bool is_name(const json_t *value)
{
    const char *text = json_string_value(value);
    return text && *text && strlen(text) == json_string_length(value);
}

static bool is_name_list(const json_t *value)
{
    dd_json_each(value, item)
        if (!is_name(item))
            return false;
    return json_is_array(value);
}

static bool is_name_map(json_t *value)
{
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
        if (!is_name(json_object_iter_value(at)))
            return false;
    return json_is_object(value);
}

/* The index of `value` among `names`, or -1. */
static int decode_choice(const json_t *value, const char *const *names, int count,
                         struct dd_error *err)
{
    dd_auto_buf known = {0};
    if (!is_name(value))
        return dd_refuse(err, "must be text, and not empty");
    for (int i = 0; i < count; i++) {
        if (dd_text_is(json_string_value(value), names[i]))
            return i;
        dd_buf_separate(&known, ", ");
        dd_buf_add(&known, names[i]);
    }
    return dd_refuse(err, "'%s' is none of %s", json_string_value(value), known.data);
}

static int decode_set(const json_t *value, const char *const *names, int count, bool *members,
                      struct dd_error *err)
{
    if (!is_name_list(value))
        return dd_refuse(err, "must be a list of names");
    dd_json_each(value, item) {
        int index = decode_choice(item, names, count, err);
        if (index < 0)
            return -1;
        members[index] = true;
    }
    return 0;
}

static int check_rule_setting(const char *name, const json_t *value, struct dd_error *err)
{
    if (dd_text_is(name, "tolerate")) {
        bool tolerated[DD_TOLERANCE_COUNT] = {false};
        if (decode_set(value, dd_tolerance_names, DD_TOLERANCE_COUNT, tolerated, err))
            return -1;
        for (enum dd_tolerance each = DD_TOLERATE_EXTRA_ROWS; each < DD_TOLERANCE_COUNT; each++)
            if (tolerated[each])
                return dd_refuse(err, "%s is for a whole table, and not for one column",
                                 dd_tolerance_names[each]);
        return 0;
    }
    if (!dd_text_is(name, "source_expr") && !dd_text_is(name, "target_expr") &&
        !dd_text_is(name, "within"))
        return dd_refuse(err, "is none of source_expr, target_expr, within, tolerate");
    return is_name(value) ? 0 : dd_refuse(err, "must be text, and not empty");
}

static int check_column_rules(json_t *rules, struct dd_error *err)
{
    const char *column = NULL, *name = NULL;
    json_t *rule = NULL, *value = NULL;
    if (!json_is_object(rules))
        return dd_refuse(err, "must map column names to rules");
    json_object_foreach(rules, column, rule) {
        if (!json_is_object(rule))
            return dd_refuse(err, "%s: must be an object", column);
        json_object_foreach(rule, name, value)
            if (check_rule_setting(name, value, err))
                return dd_wrap(err, "%s: %s", column, name);
    }
    return 0;
}

static int decode_hashing(const json_t *value, enum dd_hashing *hashing, struct dd_error *err)
{
    int index = decode_choice(value, dd_hashing_names, DD_HASHING_COUNT, err);
    if (index < 0)
        return -1;
    *hashing = (enum dd_hashing)index;
    return 0;
}

static int decode_number(const struct field *field, const json_t *value, int64_t *number,
                         struct dd_error *err)
{
    *number = json_integer_value(value);
    if (json_is_integer(value) && *number >= field->least && *number <= field->most)
        return 0;
    return dd_refuse(err, "must be a whole number from %" PRId64 " to %" PRId64, field->least,
                     field->most);
}

static int decode_field(const struct field *field, json_t *value, struct dd_definition *definition,
                        struct dd_error *err)
{
    void *member = (char *)definition + field->offset;
    switch (field->shape) {
    case TEXT:
        *(const char **)member = json_string_value(value);
        return is_name(value) ? 0 : dd_refuse(err, "must be text, and not empty");
    case FLAG:
        *(bool *)member = json_is_true(value);
        return json_is_boolean(value) ? 0 : dd_refuse(err, "must be true or false");
    case FLAG_OR_OVERLAP:
        definition->initial_overlap = dd_text_is(json_string_value(value), "overlap");
        *(bool *)member = json_is_true(value) || definition->initial_overlap;
        if (json_is_boolean(value) || definition->initial_overlap)
            return 0;
        return dd_refuse(err, "must be true, false or \"overlap\"");
    case NUMBER:
        return decode_number(field, value, member, err);
    case NAMES_OR_ALL:
        if ((definition->all_columns = dd_text_is(json_string_value(value), "*")))
            return 0;
        __attribute__((fallthrough));
    case NAMES:
        *(const json_t **)member = value;
        return is_name_list(value) ? 0 : dd_refuse(err, "must be a list of names");
    case NAME_MAP:
        *(const json_t **)member = value;
        return is_name_map(value) ? 0 : dd_refuse(err, "must map names to names");
    case CHECKS:
        if (json_is_array(value) && json_array_size(value) == 0)
            return dd_refuse(err, "must name at least one check");
        return decode_set(value, dd_check_names, DD_CHECK_COUNT, member, err);
    case COLUMN_RULES:
        *(const json_t **)member = value;
        return check_column_rules(value, err);
    case TIMESTAMP_UNIT:
        *(const char **)member = json_string_value(value);
        return decode_choice(value, dd_timestamp_units, DD_TIMESTAMP_UNIT_COUNT, err) < 0 ? -1 : 0;
    case HASHING:
        return decode_hashing(value, member, err);
    default:
        return decode_set(value, dd_tolerance_names, DD_TOLERANCE_COUNT, member, err);
    }
}

static json_t *present(const json_t *record, const char *name)
{
    json_t *value = json_object_get(record, name);
    return json_is_null(value) ? NULL : value;
}

int dd_definition_decode(const json_t *record, struct dd_definition *definition,
                         struct dd_error *err)
{
    *definition = (struct dd_definition){
        .timeout_seconds = DD_DEFAULT_TIMEOUT_SECONDS,
        .row_limit = DD_DEFAULT_ROW_LIMIT,
        .limit = DD_DEFAULT_LIMIT,
        .recheck_rounds = present(record, "recheck_delay_seconds") ? 1 : 0,
        .retry_failed_seconds = DD_DEFAULT_RETRY_FAILED_SECONDS,
        .detect_stall = true,
        .settle_seconds = -1,
    };
    for (size_t i = 0; i < DD_COUNT(fields); i++) {
        json_t *value = present(record, fields[i].name);
        if (!value && fields[i].required)
            return dd_refuse(err, "the record has no %s", fields[i].name);
        if (value && decode_field(&fields[i], value, definition, err))
            return dd_wrap(err, "%s", fields[i].name);
    }
    definition->audits_off = dd_text_is(definition->audit_frequency, "off");
    if (definition->audits_off || dd_text_is(definition->audit_frequency, "auto"))
        definition->audit_frequency = NULL;
    return 0;
}

static json_t *extract(const json_t *record, bool operating)
{
    json_t *extracted = json_object();
    for (size_t i = 0; i < DD_COUNT(fields); i++) {
        json_t *value = present(record, fields[i].name);
        if (value && fields[i].operating == operating)
            dd_json_set(extracted, fields[i].name, json_incref(value));
    }
    return extracted;
}

json_t *dd_definition_extract(const json_t *record)
{
    return extract(record, false);
}

json_t *dd_definition_extract_operating(const json_t *record)
{
    return extract(record, true);
}
