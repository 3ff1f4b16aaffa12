#include "libcommon/record/definition.h"

#include <inttypes.h>
#include <string.h>

#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/time/duration.h"

const char *const dd_check_names[DD_CHECK_COUNT] = {
    "schema_compatibility",
    "row_count",
    "distinct_key_count",
    "null_key_count",
    "duplicate_key_count",
    "min_key",
    "max_key",
    "row_checksum",
};
const char *const dd_tolerance_names[DD_TOLERANCE_COUNT] = {
    "empty-as-null",
    "zero-date-as-null",
    "milliseconds",
};
const char *const dd_side_names[DD_SIDES] = {"source", "target"};

enum shape {
    TEXT,
    FLAG,
    NUMBER,
    NAMES,
    NAMES_OR_ALL,
    NAME_MAP,
    CHECKS,
    TOLERANCES
};

#define AT(member) offsetof(struct dd_definition, member)

static const struct field {
    const char *name;
    size_t offset;
    enum shape shape;
    bool required;
    int64_t least, most;
} fields[] = {
    {"check", AT(check), TEXT, .required = true},
    {"tap_id", AT(tap_id), .shape = TEXT},
    {"target_id", AT(target_id), .shape = TEXT},
    {"source_connection", AT(connection[DD_SOURCE]), TEXT, .required = true},
    {"source_database", AT(table[DD_SOURCE].database), .shape = TEXT},
    {"source_schema", AT(table[DD_SOURCE].schema), .shape = TEXT},
    {"source_table", AT(table[DD_SOURCE].table), TEXT, .required = true},
    {"target_connection", AT(connection[DD_TARGET]), TEXT, .required = true},
    {"target_database", AT(table[DD_TARGET].database), .shape = TEXT},
    {"target_schema", AT(table[DD_TARGET].schema), .shape = TEXT},
    {"target_table", AT(table[DD_TARGET].table), TEXT, .required = true},
    {"checks", AT(checks), CHECKS, .required = true},
    {"key_columns", AT(key_columns), .shape = NAMES},
    {"timestamp_column", AT(timestamp_column), .shape = TEXT},
    {"compare_columns", AT(compare_columns), .shape = NAMES_OR_ALL},
    {"exclude_columns", AT(exclude_columns), .shape = NAMES},
    {"column_map", AT(column_map), .shape = NAME_MAP},
    {"where", AT(where), .shape = TEXT},
    {"tolerate", AT(tolerate), .shape = TOLERANCES},
    {"float_digits", AT(float_digits), NUMBER, .least = 1, .most = DD_FLOAT_DIGITS_LIMIT},
    {"strict", AT(strict), .shape = FLAG},
    {"print_rows", AT(print_rows), .shape = FLAG},
    {"limit", AT(limit), NUMBER, .most = INT64_MAX},
    {"grace_seconds", AT(grace_seconds), NUMBER, .most = DD_DURATION_LIMIT},
    {"recheck_delay_seconds", AT(recheck_delay_seconds), NUMBER, .most = DD_DURATION_LIMIT},
    {"recheck_rounds", AT(recheck_rounds), NUMBER, .most = INT32_MAX},
    {"statement_timeout_seconds", AT(timeout_seconds), NUMBER, .least = 1,
     .most = DD_DURATION_LIMIT},
    {"row_limit", AT(row_limit), NUMBER, .most = INT64_MAX},
    {"frequency", AT(frequency), .shape = TEXT},
    {"window_start_seconds", AT(window_start_seconds), NUMBER, .most = DD_DURATION_LIMIT},
    {"window_end_seconds", AT(window_end_seconds), NUMBER, .most = DD_DURATION_LIMIT},
    {"initial_full_scan", AT(initial_full_scan), .shape = FLAG},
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

static int decode_set(const json_t *value, const char *const *names, size_t count, bool *members,
                      struct dd_error *err)
{
    if (!is_name_list(value))
        return dd_refuse(err, "must be a list of names");
    dd_auto_buf known = {0};
    for (size_t i = 0; i < count; i++)
        dd_buf_addf(&known, "%s%s", i ? ", " : "", names[i]);
    dd_json_each(value, item) {
        size_t index = 0;
        while (index < count && !dd_text_is(json_string_value(item), names[index]))
            index++;
        if (index == count)
            return dd_refuse(err, "'%s' is none of %s", json_string_value(item), known.data);
        members[index] = true;
    }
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
    };
    for (size_t i = 0; i < DD_COUNT(fields); i++) {
        json_t *value = present(record, fields[i].name);
        if (!value && fields[i].required)
            return dd_refuse(err, "the record has no %s", fields[i].name);
        if (value && decode_field(&fields[i], value, definition, err))
            return dd_wrap(err, "%s", fields[i].name);
    }
    return 0;
}

json_t *dd_definition_extract(const json_t *record)
{
    json_t *definition = json_object();
    for (size_t i = 0; i < DD_COUNT(fields); i++) {
        json_t *value = present(record, fields[i].name);
        if (value)
            dd_json_set(definition, fields[i].name, json_incref(value));
    }
    return definition;
}
